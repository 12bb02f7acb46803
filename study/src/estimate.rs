//! Figures with 95% confidence intervals. Agents of one campaign share an app, so the run is the unit of sampling.

use std::fmt;

use serde::Serialize;
use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

/// What lies beyond each end of an interval.
const TAIL: f64 = 0.025;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / f64::max(count, 1.0)
}

impl Estimate {
    /// The jackknife: `figure` is worked out for all runs, and again with each one left out. For a mean this is
    /// Student's interval.
    pub(crate) fn over_runs(runs: usize, figure: impl Fn(&[usize]) -> f64) -> Self {
        let all: Vec<usize> = (0..runs).collect();
        let partial: Vec<f64> = (0..runs).map(|out| figure(&[&all[..out], &all[out + 1..]].concat())).collect();
        let (centre, freedom) = (mean(partial.iter().copied()), runs as f64 - 1.0);
        let error = (freedom * mean(partial.iter().map(|value| (value - centre).powi(2)))).sqrt();
        let reach =
            error * StudentsT::new(0.0, 1.0, freedom).expect("a study has several runs").inverse_cdf(1.0 - TAIL);
        let value = figure(&all);
        Self { value, low: value - reach, high: value + reach }
    }

    /// The mean of a figure that each run has.
    pub(crate) fn of_mean(runs: usize, figure: impl Fn(usize) -> f64) -> Self {
        let values: Vec<f64> = (0..runs).map(figure).collect();
        Self::over_runs(runs, |chosen| mean(chosen.iter().map(|run| values[*run])))
    }

    /// A share of trials, with Clopper and Pearson's exact interval, which is not a point when every trial succeeds.
    pub(crate) fn of_share(hits: usize, trials: usize) -> Self {
        let (hits, misses) = (hits as f64, (trials - hits) as f64);
        Self {
            value: hits / (hits + misses),
            low: Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL)),
            high: Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(1.0 - TAIL)),
        }
    }

    /// Cuts the interval to what the figure can be.
    pub(crate) fn within(self, lowest: f64, highest: f64) -> Self {
        Self { low: self.low.max(lowest), high: self.high.min(highest), ..self }
    }
}

/// `2.5 (1.0 to 4.0)`, with the formatter's precision.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        write!(f, "{:.digits$} ({:.digits$} to {:.digits$})", self.value, self.low, self.high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_gets_students_interval() {
        // The standard error is √2.5 / √5, and t is 2.776 for four degrees of freedom.
        assert_eq!(format!("{:.3}", Estimate::of_mean(5, |run| run as f64 + 1.0)), "3.000 (1.037 to 4.963)");
    }

    #[test]
    fn a_share_gets_the_exact_binomial_interval() {
        assert_eq!(format!("{:.3}", Estimate::of_share(5, 10)), "0.500 (0.187 to 0.813)");
        assert_eq!(format!("{:.3}", Estimate::of_share(10, 10)), "1.000 (0.692 to 1.000)");
        assert_eq!(format!("{:.3}", Estimate::of_share(0, 10)), "0.000 (0.000 to 0.308)");
    }
}
