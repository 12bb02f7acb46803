//! The flags that choose a brain.

use throng_shared::campaign::Campaign;

#[derive(clap::Args)]
pub struct ModelArgs {
    /// What picks the agents' steps
    #[arg(long, value_parser = ["builtin"], default_value = "builtin")]
    brain: String,
}

impl ModelArgs {
    /// Puts the choice into a campaign, before anything is started.
    pub async fn apply(&self, _campaign: &mut Campaign) -> anyhow::Result<()> {
        Ok(())
    }
}
