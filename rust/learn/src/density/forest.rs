//! Disjoint sets that many threads can merge at once. The root of a set is its least member.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use patternkit_core::error::Result;
use patternkit_core::runtime::memory;

/// The label of a pattern that is in no cluster.
pub const NOISE: i64 = -1;

/// A parent is never greater than its child, so no order of updates can make a cycle.
pub struct Forest(Vec<AtomicUsize>);

impl Forest {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self(memory::collect((0..len).map(AtomicUsize::new))?))
    }

    /// Halves the path as it goes.
    #[inline]
    pub fn root(&self, mut member: usize) -> usize {
        loop {
            let parent = self.0[member].load(Relaxed);
            let grandparent = self.0[parent].load(Relaxed);
            if parent == grandparent {
                return parent;
            }
            self.0[member].store(grandparent, Relaxed);
            member = grandparent;
        }
    }

    #[inline]
    pub fn merge(&self, a: usize, b: usize) {
        loop {
            let (a, b) = (self.root(a), self.root(b));
            let (least, most) = (a.min(b), a.max(b));
            if a == b || self.0[most].compare_exchange(most, least, Relaxed, Relaxed).is_ok() {
                return;
            }
        }
    }

    /// Numbers the sets in the order in which `members` first meets them. `None` is noise.
    pub fn labels(
        &self,
        members: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Result<Vec<i64>> {
        let (mut of_root, mut next) = (memory::filled(NOISE, self.0.len())?, 0);
        memory::collect(members.map(|member| {
            let Some(member) = member else { return NOISE };
            let label = &mut of_root[self.root(member)];
            if *label == NOISE {
                (*label, next) = (next, next + 1);
            }
            *label
        }))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn sets_are_numbered_as_they_are_met() {
        let forest = super::Forest::new(6).unwrap();
        [(5, 3), (3, 1), (0, 4)].into_iter().for_each(|(a, b)| forest.merge(a, b));
        let members = [Some(5), None, Some(4), Some(2), Some(1), Some(0)];
        assert_eq!(forest.labels(members.into_iter()), Ok(vec![0, -1, 1, 2, 0, 1]));
    }
}
