//! A simulated worker. It makes the calls of a real one at the same pace, and its agents do nothing but find bugs.

use std::time::{Duration, Instant};

use throng_proto::access::Client;
use throng_proto::{Batch, LeaseRef, LeaseRequest, WorkerStatus, document, host_offer};
use throng_shared::campaign::{Assignment, Plan};
use throng_shared::finding::Kind;
use throng_shared::record::{AgentState, Record, Sighting};

use crate::records::{finding, progress, record, replayed, replays};

pub const AGENTS_PER_WORKER: u32 = 100;
pub const BUGS: u64 = 200;
const BEAT: Duration = Duration::from_millis(150);
const SECOND: Duration = Duration::from_secs(1);
/// One batch in so many is sent twice, as after a lost reply.
const REPEATS_EVERY: usize = 20;
/// Without a rate, the crowd has this many findings on their way at once.
const IN_FLIGHT: u64 = 10_000;

#[derive(Clone, Copy)]
pub struct Load {
    pub agents: u32,
    pub findings_each: u64,
    /// Findings a second from the whole crowd, or 0 for no limit.
    pub rate: u64,
}

/// Works until the campaign has ended, and gives the time that each batch took.
pub async fn work(mut client: Client, plan: &Plan, load: Load) -> Vec<Duration> {
    let bugs: Vec<_> = (0..BUGS).map(|bug| finding(Kind::Exception, &format!("bug {bug}"), 3)).collect();
    let workers = u64::from(load.agents.div_ceil(AGENTS_PER_WORKER));
    let offers = vec!["chromium".to_owned(), host_offer("")];
    let status = WorkerStatus { name: rand::random::<u64>().to_string(), offers, ..Default::default() };
    // Each agent's lease and number, and the findings that it has sent.
    let mut agents = std::collections::VecDeque::<(LeaseRef, u32, u64)>::new();
    let (began, mut room, mut sent, mut facts_cursor, mut waits) =
        (Instant::now(), AGENTS_PER_WORKER, 0, 0, Vec::new());
    let (mut polled, mut renewed) = (began - SECOND, began - SECOND);
    loop {
        let mut batch = Batch { campaign: plan.id.clone(), facts_cursor, ..Batch::default() };
        let is_second_over = renewed.elapsed() >= SECOND;
        if polled.elapsed() >= BEAT {
            let (worker, reports) = (Some(status.clone()), is_second_over);
            let request = LeaseRequest { explorers: room, checkers: 14, worker, reports, ..Default::default() };
            for lease in client.lease(request).await.unwrap().into_inner().leases {
                match document::decode(&lease.assignment).unwrap() {
                    Assignment::Explore { agent } => {
                        agents.push_back((lease.id.unwrap(), agent, 0));
                        room -= 1;
                    }
                    Assignment::Confirm { finding, .. } => {
                        batch.records.push(document::encode(&replayed(replays(&finding, 3, &finding))));
                        batch.completed.extend(lease.id);
                    }
                    Assignment::Recheck(_) | Assignment::Compare { .. } => unreachable!("the campaign has none"),
                }
            }
            polled = Instant::now();
        }

        let allowed = began.elapsed().as_millis() as u64 * load.rate / workers / 1000;
        for _ in 0..if load.rate == 0 { IN_FLIGHT / workers } else { allowed - sent } {
            let Some((lease, agent, step)) = agents.pop_front() else { break };
            let finding = bugs[((u64::from(agent) + step) % BUGS) as usize].clone();
            let sighting = Sighting { at_ms: step, agent, attempt: lease.attempt, step, finding };
            batch.records.push(document::encode(&Record::Sighting(Box::new(sighting))));
            sent += 1;
            if step + 1 < load.findings_each {
                agents.push_back((lease, agent, step + 1));
            } else {
                batch.records.push(document::encode(&record(progress(agent, step + 1, AgentState::Finished))));
                batch.completed.push(lease);
            }
        }
        if is_second_over {
            (batch.held, renewed) = (agents.iter().map(|(lease, ..)| lease.clone()).collect(), Instant::now());
        }
        if waits.len() % REPEATS_EVERY == 1 {
            client.exchange(batch.clone()).await.unwrap();
        }
        let (asked, has_findings) = (Instant::now(), !batch.records.is_empty());
        let reply = client.exchange(batch).await.unwrap().into_inner();
        waits.extend(has_findings.then(|| asked.elapsed()));
        if reply.ended {
            return waits;
        }
        assert!(reply.lost.is_empty(), "a lease lapsed");
        facts_cursor = reply.facts_cursor;
        if load.rate > 0 || agents.is_empty() {
            tokio::time::sleep(BEAT).await;
        }
    }
}
