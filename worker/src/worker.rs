//! The worker's loop: lease what there is room for, and keep each campaign's exchange going.

use std::collections::BTreeMap;
use std::time::Duration;

use throng_proto::access::Client;
use throng_proto::{CampaignRef, LeaseRequest, document};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::engagement::Engagement;

const BEAT: Duration = Duration::from_millis(150);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// Replays run beside the explorers, in this many further contexts and in any that explorers leave free.
const CHECKERS: u32 = 5;
const MAX_CHECKERS: u32 = 14;

pub struct Worker {
    client: Client,
    slots: u32,
    headed: bool,
    engagements: BTreeMap<String, Engagement>,
}

impl Worker {
    pub fn new(client: Client, slots: u32, headed: bool) -> Self {
        Self { client, slots, headed, engagements: BTreeMap::new() }
    }

    /// Works until it is told to stop, and then delivers what it has. Only a refused token ends it early.
    pub async fn run(mut self, stop: CancellationToken) -> Result<(), Status> {
        let mut pause = Duration::ZERO;
        while stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_some() {
            pause = match self.beat().await {
                Ok(()) => BEAT,
                Err(status) if status.code() == Code::Unauthenticated => return Err(status),
                Err(status) => {
                    if pause <= BEAT {
                        tracing::warn!("no answer from the coordinator ({}); trying again", status.message());
                    }
                    (pause * 2).clamp(2 * BEAT, LONGEST_RETRY)
                }
            };
        }
        for engagement in self.engagements.values_mut() {
            engagement.resign();
            engagement.exchange(&mut self.client).await.ok();
        }
        Ok(())
    }

    async fn beat(&mut self) -> Result<(), Status> {
        self.engagements.retain(|_, engagement| !engagement.is_stale());
        for id in self.engagements.keys().cloned().collect::<Vec<_>>() {
            let Some(engagement) = self.engagements.get_mut(&id) else { continue };
            let goes_on = match engagement.exchange(&mut self.client).await {
                Err(status) if status.code() == Code::NotFound => false,
                other => other?,
            };
            if !goes_on {
                tracing::info!("campaign {id} has ended");
                self.engagements.remove(&id);
            }
        }

        let loads = self.engagements.values().map(Engagement::load);
        let (explorers, checkers) = loads.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
        let free = self.slots.saturating_sub(explorers);
        let refused = self
            .engagements
            .iter()
            .filter(|(_, engagement)| engagement.is_refused())
            .map(|(id, _)| id.clone())
            .collect();
        let room_for_checkers = if explorers == 0 { (CHECKERS + free).min(MAX_CHECKERS) } else { CHECKERS };
        // Taking a few at a time lets workers that poll together share a campaign.
        let request = LeaseRequest {
            explorers: free.min(3.max(explorers)),
            checkers: room_for_checkers.saturating_sub(checkers),
            refused,
        };
        for lease in self.client.lease(request).await?.into_inner().leases {
            let id = lease.campaign.clone();
            if !self.engagements.contains_key(&id) {
                let description = self.client.describe(CampaignRef { campaign: id.clone() }).await?.into_inner();
                let (campaign, elapsed) =
                    (document::decode(&description.campaign)?, Duration::from_millis(description.elapsed_ms));
                tracing::info!("joining campaign {id}");
                self.engagements.insert(id.clone(), Engagement::new(campaign, elapsed, self.headed));
            }
            self.engagements.get_mut(&id).map(|engagement| engagement.start(lease)).transpose()?;
        }
        Ok(())
    }
}
