//! The critical-bug protocol: tells from the stored log when a blocker has been confirmed.

use throng_shared::campaign::Plan;
use throng_shared::record::{Record, Replayed};

#[derive(Default)]
pub struct Lookout {
    plan: Option<Plan>,
    pub has_seen_a_blocker: bool,
}

impl Lookout {
    pub fn read(&mut self, record: &Record) {
        let proven = match record {
            Record::Started { plan, .. } => {
                self.plan = plan.characters().next().map(|_| Plan::clone(plan));
                None
            }
            Record::Confirmation(result) if result.reproduced == result.replays => {
                result.finding.as_ref().map(|finding| (&result.bug, finding))
            }
            Record::Recheck(result) => match &result.outcome {
                Replayed::Reproduced(finding) => Some((&result.bug, &**finding)),
                _ => None,
            },
            _ => None,
        };
        let stop = self.plan.as_ref().zip(proven).and_then(|(plan, (bug, finding))| plan.stops_on(bug, finding));
        self.has_seen_a_blocker |= stop.is_some();
    }
}
