//! Finds the leaves that each of a group of queries must look at.
//!
//! Idea: take the whole group down the tree a level at a time. The tests of one level are then
//! independent, so the CPU overlaps them and their memory fetches, and none ends in a branch.

use fearless_simd::prelude::*;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory};

use super::id_list::Narrow;
use crate::tree::{FANOUT, Page, Pages, Tree};

const LOOKAHEAD: usize = 4;

/// Pages of one level, and the member of the group that wants each, in the order of the members.
#[derive(Default)]
struct Wanted {
    pages: Narrow,
    /// May run on past the pages.
    members: Vec<u8>,
}

#[derive(Default)]
pub struct GroupDescent {
    wanted: Wanted,
    above: Wanted,
    /// For each wanted page, a bit for each entry that passed the last test.
    marks: Vec<u16>,
    /// How many leaves have been handed out.
    taken: usize,
}

impl GroupDescent {
    /// `test` gives a bit for each entry of a page, at a level, that may match a member.
    #[inline(always)]
    pub fn descend<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        members: usize,
        checkpoint: &mut Checkpoint,
        test: impl Fn(usize, Page, usize) -> u64,
    ) -> Result<()> {
        self.taken = 0;
        self.wanted.pages.repeat(tree.root as i32, members);
        self.wanted.members.clear();
        self.wanted.members.extend(0..members as u8);
        for level in (0..=tree.height).rev() {
            let (pages, numbers) = (tree.level(level), self.wanted.pages.as_slice());
            // Testing is a pass of its own. Were a test to decide where the next store goes, some
            // CPUs would hold back the loads of the test after it.
            self.marks.resize(numbers.len(), 0);
            for (place, (mark, &member)) in
                self.marks.iter_mut().zip(&self.wanted.members).enumerate()
            {
                if let (0, Some(&ahead)) = (level, numbers.get(place + LOOKAHEAD)) {
                    pages.prefetch(ahead as usize);
                }
                *mark = test(member.into(), pages.page(numbers[place] as usize), level) as u16;
                checkpoint.spend(30 * tree.axes)?;
            }
            if level > 0 {
                self.follow_marks(simd, pages)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn follow_marks<S: Simd>(&mut self, simd: S, branches: &Pages) -> Result<()> {
        let Self { wanted, above, marks, .. } = self;
        std::mem::swap(wanted, above);
        wanted.pages.clear();
        let total: usize = marks.iter().map(|mark| mark.count_ones() as usize).sum();
        if total > wanted.members.capacity() {
            // Pages, members and marks, with room to grow.
            memory::require(16 * total)?;
        }
        wanted.members.resize(total + FANOUT, 0);
        let (pages, members, mut len) = (above.pages.as_slice(), &mut wanted.members[..], 0);
        for (&member, mark) in above.members.iter().zip(&*marks) {
            members[len..][..FANOUT].fill(member);
            len += mark.count_ones() as usize;
        }
        wanted.pages.add_marked(simd, branches, pages, marks, total);
        Ok(())
    }

    /// The numbers and marks of all a member's leaves. Members must take them in turn.
    #[inline(always)]
    pub fn leaves_of(&mut self, member: usize) -> (&[i32], &mut [u16]) {
        let (first, pages) = (self.taken, self.wanted.pages.as_slice());
        let members = self.wanted.members[first..pages.len()].iter();
        self.taken += members.take_while(|&&own| usize::from(own) == member).count();
        (&pages[first..self.taken], &mut self.marks[first..self.taken])
    }

    /// The number and marks of a member's next leaf. Members must take all their leaves in turn.
    #[inline(always)]
    pub fn next_leaf(&mut self, member: usize) -> Option<(usize, u64)> {
        let (place, Wanted { pages, members }) = (self.taken, &self.wanted);
        let &leaf =
            pages.as_slice().get(place).filter(|_| usize::from(members[place]) == member)?;
        self.taken += 1;
        Some((leaf as usize, self.marks[place].into()))
    }
}
