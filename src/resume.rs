//! `--resume`: going on from an earlier run.

use std::path::Path;

use anyhow::{Context, ensure};
use throng_coordinator::report::{Baseline, Gate, RunFolder};
use throng_shared::campaign::Plan;

/// Gives the plan's characters what they had finished, and makes the earlier run the baseline, so that its blocker is
/// replayed. Without personas of its own, the plan takes the earlier crowd.
pub fn take_over(dir: &Path, plan: &mut Plan, gate: &mut Gate, has_personas: bool) -> anyhow::Result<()> {
    let folder = RunFolder::open(dir).context("cannot resume")?;
    let ledger = folder.ledger()?;
    let earlier = ledger.plan().with_context(|| format!("{} never started; run without --resume", dir.display()))?;
    ensure!(earlier.characters().next().is_some(), "{} has no characters; use --baseline instead", dir.display());
    if !has_personas {
        (plan.personas, plan.agents) = (earlier.personas.clone(), earlier.agents);
    }
    for persona in &mut plan.personas {
        let before = earlier.characters().find(|(name, _)| *name == persona.name);
        let (Some(character), Some((_, before))) = (&mut persona.character, before) else { continue };
        // A scenario that has been reworded is another one.
        let is_same =
            |name: &str| character.scenarios.iter().any(|now| now.name == name && before.scenarios.contains(now));
        character.finished =
            ledger.finished_scenarios(&persona.name).into_iter().filter(|played| is_same(&played.name)).collect();
    }
    gate.baseline.get_or_insert_with(|| Baseline::of(&ledger, folder.gate()));
    Ok(())
}

/// Copies the screenshots of the scenarios that were taken over. One that the earlier run lacks is passed over.
pub fn copy_screenshots(dir: &Path, plan: &Plan, folder: &RunFolder) -> anyhow::Result<()> {
    let (from, to) = (RunFolder::open(dir)?.images_dir(), folder.images_dir());
    let finished = plan.characters().flat_map(|(_, character)| &character.finished);
    for image in
        finished.filter_map(|played| played.screenshot.as_ref()).filter(|image| from.join(image.as_str()).exists())
    {
        std::fs::copy(from.join(image.as_str()), to.join(image.as_str())).context("cannot copy a screenshot")?;
    }
    Ok(())
}
