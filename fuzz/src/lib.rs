//! Feeds mutated samples to a parser, and shrinks an input that breaks it.
//!
//! A test whose name holds `fuzz_` runs the same few hundred cases each time. With `THRONG_FUZZ_SECONDS` it goes on
//! for that long, through the seeds from `THRONG_FUZZ_SEED` on, and also fails on an input that takes too long.

mod edit;

use std::cell::Cell;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const CASES: u32 = 300;
const MOST_EDITS: usize = 6;
/// Far more than any input needs in a debug build, and far less than one needs whose cost is quadratic.
const LONGEST_CASE: Duration = Duration::from_secs(10);

pub struct Fuzz {
    samples: Vec<String>,
    cases: u32,
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

impl Fuzz {
    pub fn of(samples: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { samples: samples.into_iter().map(Into::into).collect(), cases: CASES }
    }

    /// For a parser that takes long over each input.
    #[must_use]
    pub fn cases(self, cases: u32) -> Self {
        Self { cases, ..self }
    }

    /// `target` panics if something is wrong, and says whether the parser accepted the input. Some input must be.
    #[track_caller]
    pub fn check(self, target: impl Fn(&str) -> bool) {
        let budget = setting("THRONG_FUZZ_SECONDS").map(Duration::from_secs);
        let inputs = (any::<Index>(), vec(edit::edit(), 0..=MOST_EDITS)).prop_map(|(sample, edits)| {
            edits.iter().fold(sample.get(&self.samples).clone(), |text, edit| edit.apply(text, &self.samples))
        });
        let (began, tried, accepted) = (Instant::now(), Cell::new(0), Cell::new(0));
        for seed in setting("THRONG_FUZZ_SEED").unwrap_or(0).. {
            let config =
                Config { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..Config::with_cases(self.cases) };
            let outcome = TestRunner::new(Config { max_shrink_time: 30_000, ..config }).run(&inputs, |input| {
                let started = Instant::now();
                accepted.set(accepted.get() + u64::from(target(&input)));
                tried.set(tried.get() + 1);
                prop_assert!(budget.is_none() || started.elapsed() < LONGEST_CASE, "it took {:?}", started.elapsed());
                Ok(())
            });
            if let Err(failure) = outcome {
                panic!("with THRONG_FUZZ_SEED={seed}: {failure}");
            }
            if budget.is_none_or(|budget| began.elapsed() > budget) {
                break;
            }
        }
        println!("fuzzed: {} inputs, {} accepted", tried.get(), accepted.get());
        assert!(accepted.get() > 0, "the parser accepted nothing, so the samples are out of date");
    }
}
