//! The geometry of the page's charts. The templates draw them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde::Serialize;
use throng_shared::report::{Report, ScreenCoverage};
use throng_shared::route;

/// The map draws no more screens than this; the table under it has them all.
const MOST_NODES: usize = 60;

/// Bugs found so far, as an SVG path in a square of 1000 units whose origin is at the top left.
#[derive(Serialize)]
pub(super) struct Timeline {
    path: String,
    bugs: usize,
    last_ms: u64,
    span_ms: u64,
}

pub(super) fn timeline(report: &Report) -> Option<Timeline> {
    let mut times: Vec<u64> = report.bugs.iter().filter_map(|bug| bug.first_seen_ms).collect();
    times.sort_unstable();
    let last_ms = *times.last()?;
    let span_ms = report.run.elapsed_ms.max(last_ms).max(1);
    let rise =
        |(at_ms, found): (&u64, usize)| format!("H{}V{}", at_ms * 1000 / span_ms, 1000 - found * 1000 / times.len());
    let path = format!("M0 1000{}H1000", times.iter().zip(1..).map(rise).collect::<String>());
    Some(Timeline { path, bugs: times.len(), last_ms, span_ms })
}

/// For each pair of personas, the bugs that both found.
pub(super) fn overlap(report: &Report) -> Vec<Vec<usize>> {
    let found_by = |name| (0..report.bugs.len()).filter(|index| report.bugs[*index].found_by.contains(name)).collect();
    let found: Vec<BTreeSet<usize>> = report.personas.iter().map(|totals| found_by(&totals.persona.name)).collect();
    found.iter().map(|one| found.iter().map(|other| one.intersection(other).count()).collect()).collect()
}

/// A screen's place in a tree that grows to the right, by the fewest steps from the start.
#[derive(Serialize)]
pub(crate) struct Node {
    /// An index into the report's screens.
    screen: usize,
    column: usize,
    row: usize,
    /// The row of the screen that leads here, which is one column to the left.
    parent_row: Option<usize>,
}

pub(crate) fn map(report: &Report) -> Vec<Node> {
    let (roots, children) = shortest_ways(&report.screens, route::local_part(&report.run.target));
    let mut nodes: Vec<Node> = Vec::new();
    let mut stack: Vec<(usize, usize, Option<usize>)> = roots.into_iter().rev().map(|root| (root, 0, None)).collect();
    while let Some((screen, column, parent_row)) = stack.pop() {
        // A first child shares its parent's row.
        let row = nodes.last().map_or(0, |last| last.row + usize::from(column <= last.column));
        nodes.push(Node { screen, column, row, parent_row });
        stack.extend(children[screen].iter().rev().map(|child| (*child, column + 1, Some(row))));
    }
    nodes
}

/// A breadth-first forest from the target's screen: its roots, and the children of each screen.
fn shortest_ways(screens: &[ScreenCoverage], start: &str) -> (Vec<usize>, Vec<Vec<usize>>) {
    let index_of: BTreeMap<&String, usize> = screens.iter().map(|screen| &screen.id).zip(0..).collect();
    let mut candidates: Vec<usize> = (0..screens.len()).collect();
    // Where the target redirects, the start is a screen that nothing leads to, or else the best connected one.
    let led_to: BTreeSet<&String> = screens.iter().flat_map(|screen| &screen.leads_to).collect();
    candidates.sort_by_key(|index| {
        let screen = &screens[*index];
        (screen.url != start, led_to.contains(&screen.id), Reverse(screen.leads_to.len()))
    });
    let (mut roots, mut children, mut placed) = (Vec::new(), vec![Vec::new(); screens.len()], BTreeSet::new());
    for root in candidates {
        if placed.len() >= MOST_NODES || !placed.insert(root) {
            continue;
        }
        roots.push(root);
        let mut queue = VecDeque::from([root]);
        while let Some(parent) = queue.pop_front() {
            let next: BTreeSet<usize> =
                screens[parent].leads_to.iter().filter_map(|id| index_of.get(id)).copied().collect();
            for child in next {
                if placed.len() < MOST_NODES && placed.insert(child) {
                    children[parent].push(child);
                    queue.push_back(child);
                }
            }
        }
    }
    (roots, children)
}
