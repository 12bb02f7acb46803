//! From stored runs and the vectors of their sentences to a study's figures.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use throng_shared::record::FORMAT;
use throng_shared::stride::Stride;

use crate::estimate::{Estimate, mean};
use crate::likeness::{Likeness, Point, classify};
use crate::results::{Comparison, Contest, Effort, Found, Profile, Run, Study};
use crate::runs::{Crowd, Listed, Runs, Trail};
use crate::{events, pooling, sentence};

/// `vectors` has one of length 1 for each of [`Runs::sentences`].
pub fn analyse(runs: &Runs, vectors: &BTreeMap<String, Vec<f32>>) -> Study {
    let (count, groups) = (runs.seeds.len(), 0..runs.groups.len());
    let mut points: Vec<Point> = runs.trails.iter().map(|trail| point(trail, vectors)).collect();
    let likeness = Likeness::new(&points, groups.len(), count);
    let similarity = |one, other| Estimate::over_runs(count, likeness.between(one, other)).within(-1.0, 1.0);

    points.retain(|point| point.group != runs.neutral());
    let mut confusion = vec![vec![0; runs.neutral()]; runs.neutral()];
    for point in &points {
        classify(point, &points).into_iter().for_each(|guess| confusion[point.group][guess] += 1);
    }
    let hits = confusion.iter().enumerate().map(|(group, guesses)| guesses[group]).sum();

    let mut bugs: Vec<Found> = runs.bugs.iter().enumerate().map(|(bug, listed)| found(runs, bug, listed)).collect();
    bugs.sort_by_key(|bug| (bug.severity, Reverse(bug.by_personas + bug.by_x)));
    let shared =
        |one: usize, other: usize| bugs.iter().filter(|bug| bug.found_in[one].min(bug.found_in[other]) > 0).count();
    Study {
        format: FORMAT,
        target: runs.plan.target.to_string(),
        task: runs.plan.task.clone(),
        steps: runs.plan.steps.unwrap_or_default(),
        doubts: runs.doubts.clone(),
        accuracy: Estimate::of_share(hits, points.len()),
        crowds: compare(runs, &bugs),
        runs: (0..count).map(|run| efforts(runs, run)).collect(),
        personas: groups.clone().map(|group| profile(runs, group, &likeness, &bugs)).collect(),
        similarity: matrix(groups.len(), similarity),
        confusion,
        overlap: matrix(groups.len(), shared),
        bugs,
    }
}

fn matrix<T>(size: usize, cell: impl Fn(usize, usize) -> T) -> Vec<Vec<T>> {
    (0..size).map(|row| (0..size).map(|column| cell(row, column)).collect()).collect()
}

fn point(trail: &Trail, vectors: &BTreeMap<String, Vec<f32>>) -> Point {
    let vector = |stride: &Stride| &vectors[&sentence::of(&stride.step)][..];
    let steps: Vec<&[f32]> = trail.taken().map(vector).collect();
    let typing: Vec<&[f32]> = trail.taken().filter(|stride| stride.step.typed().is_some()).map(vector).collect();
    Point { run: trail.run, group: trail.group, vector: pooling::pool(&steps, &typing) }
}

fn profile(runs: &Runs, group: usize, likeness: &Likeness, bugs: &[Found]) -> Profile {
    let count = runs.seeds.len();
    let per_agent = |figure: &dyn Fn(&Trail) -> f64| {
        let own = |run| runs.trails.iter().filter(move |trail| (trail.run, trail.group) == (run, group));
        Estimate::of_mean(count, |run| mean(own(run).map(figure))).within(0.0, f64::INFINITY)
    };
    let share = |part: fn(&Trail) -> usize| {
        per_agent(&|trail| part(trail) as f64 / trail.strides.len() as f64).within(0.0, 1.0)
    };
    let cohesion = likeness.between(group, group);
    let others = (0..runs.neutral()).filter(|other| *other != group);
    let others: Vec<_> = others.map(|other| likeness.between(group, other)).collect();
    Profile {
        persona: runs.groups[group].clone(),
        cohesion: Estimate::over_runs(count, &cohesion).within(-1.0, 1.0),
        separation: Estimate::over_runs(count, |runs| cohesion(runs) - mean(others.iter().map(|other| other(runs)))),
        effective: share(|trail| trail.strides.iter().filter(|stride| events::is_effective(stride)).count()),
        inputs: share(|trail| trail.strides.iter().filter(|stride| events::is_input(stride)).count()),
        effective_inputs: share(|trail| events::effective_inputs(&trail.strides)),
        bugs: per_agent(&|trail| trail.bugs.len() as f64),
        bugs_alone: bugs
            .iter()
            .filter(|bug| (0..runs.groups.len()).filter(|by| bug.found_in[*by] > 0).eq([group]))
            .count(),
    }
}

fn campaign(runs: &Runs, run: usize, crowd: Crowd) -> impl Iterator<Item = &Trail> {
    runs.trails.iter().filter(move |trail| trail.run == run && runs.crowd_of(trail) == crowd)
}

fn bugs_of(runs: &Runs, run: usize, crowd: Crowd) -> BTreeSet<usize> {
    campaign(runs, run, crowd).flat_map(|trail| trail.bugs.iter().copied()).collect()
}

fn efforts(runs: &Runs, run: usize) -> Run {
    let effort = |crowd: Crowd| Effort {
        folder: crowd.folder(runs.seeds[run]),
        steps: campaign(runs, run, crowd).flat_map(Trail::taken).count(),
        bugs: bugs_of(runs, run, crowd).len(),
    };
    Run { seed: runs.seeds[run].to_string(), personas: effort(Crowd::Personas), x: effort(Crowd::Neutral) }
}

fn found(runs: &Runs, position: usize, Listed { bug, folder, .. }: &Listed) -> Found {
    let finders = || runs.trails.iter().filter(|trail| trail.bugs.contains(&position));
    let stands_for_its_group = |trail: &&Trail| runs.crowd_of(trail) == Crowd::Personas || trail.agent == 0;
    let by_group = |group| finders().filter(stands_for_its_group).filter(|trail| trail.group == group).count();
    let by_crowd = |crowd| (0..runs.seeds.len()).filter(|run| bugs_of(runs, *run, crowd).contains(&position)).count();
    Found {
        id: bug.id.clone(),
        kind: bug.kind,
        severity: bug.severity,
        title: bug.title.clone(),
        folder: folder.clone(),
        found_in: (0..runs.groups.len()).map(by_group).collect(),
        by_personas: by_crowd(Crowd::Personas),
        by_x: by_crowd(Crowd::Neutral),
    }
}

fn compare(runs: &Runs, bugs: &[Found]) -> Comparison {
    let contest = |counts: fn(&Listed) -> bool| {
        let score =
            |run, crowd| bugs_of(runs, run, crowd).into_iter().filter(|bug| counts(&runs.bugs[*bug])).count() as f64;
        let of = |crowd| Estimate::of_mean(runs.seeds.len(), |run| score(run, crowd)).within(0.0, f64::INFINITY);
        let lead = |run| score(run, Crowd::Personas) - score(run, Crowd::Neutral);
        Contest {
            personas: of(Crowd::Personas),
            x: of(Crowd::Neutral),
            difference: Estimate::of_mean(runs.seeds.len(), lead),
        }
    };
    let found_by = |crowds| bugs.iter().filter(|bug| (bug.by_personas > 0, bug.by_x > 0) == crowds).count();
    Comparison {
        all: contest(|_| true),
        crashing: contest(|listed| !listed.bug.kind.is_heuristic()),
        silent: contest(|listed| listed.bug.kind.is_heuristic()),
        both: found_by((true, true)),
        only_personas: found_by((true, false)),
        only_x: found_by((false, true)),
    }
}
