//! A campaign has a queue for each sort of work on each platform, so that a worker gets only what it can do.

use throng_proto::document;
use throng_shared::campaign::{Assignment, Plan, Sort};
use throng_shared::environment::Platform;

use crate::store::Work;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane(pub Platform, pub Sort);

impl Lane {
    pub const COUNT: usize = Platform::ALL.len() * Sort::ALL.len();

    pub fn of(assignment: &Assignment, plan: &Plan) -> Self {
        Self(assignment.platform(plan), assignment.sort())
    }

    pub fn queue(self) -> usize {
        self.0 as usize * Sort::ALL.len() + self.1 as usize
    }
}

pub fn work(assignment: &Assignment, plan: &Plan) -> Work {
    Work { queue: Lane::of(assignment, plan).queue(), id: assignment.id(), document: document::encode(assignment) }
}
