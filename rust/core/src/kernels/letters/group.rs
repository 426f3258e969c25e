//! Targets in groups of similar length, with the counts of their letters.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x64};

use super::LANES;
use super::positions::STRIP;
use super::table::Row;
use crate::data::Symbol;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// Letters are counted in classes. Taking two letters for one can only raise what strings share.
const CLASSES: usize = 64;

fn class_of(symbol: Symbol) -> usize {
    symbol as usize % CLASSES
}

/// A query's classes, each with its count.
pub struct Letters {
    counts: Vec<(u8, u8)>,
    first: u8,
}

impl Letters {
    pub fn of(text: &[Symbol]) -> Self {
        let mut counts = [0_u8; CLASSES];
        for &symbol in text {
            counts[class_of(symbol)] = counts[class_of(symbol)].saturating_add(1);
        }
        let counts = (0..).zip(counts).filter(|&(_, count)| count > 0).collect();
        Self { counts, first: text.first().map_or(0, |&symbol| symbol as u8) }
    }
}

pub struct Member {
    pub row: usize,
    span: Range<usize>,
}

pub struct Group {
    /// For each class, its count in each lane, up to 255.
    counts: [Row<u8>; CLASSES],
    /// The low byte of each lane's first symbol.
    firsts: Row<u8>,
    /// Shortest first.
    pub members: Vec<Member>,
    pub shortest: usize,
    pub longest: usize,
}

impl Group {
    fn new(members: Vec<Member>, symbols: &[Symbol]) -> Self {
        let (mut counts, mut firsts) = ([Row([0_u8; LANES]); CLASSES], Row([0; LANES]));
        for (lane, member) in members.iter().enumerate() {
            let text = &symbols[member.span.clone()];
            firsts.0[lane] = text.first().map_or(0, |&symbol| symbol as u8);
            for &symbol in text {
                let count = &mut counts[class_of(symbol)].0[lane];
                *count = count.saturating_add(1);
            }
        }
        let (shortest, longest) = (members[0].span.len(), members[members.len() - 1].span.len());
        Self { counts, firsts, members, shortest, longest }
    }

    /// A bit for each lane that holds a string.
    #[inline(always)]
    pub fn occupied(&self) -> u64 {
        u64::MAX >> (LANES - self.members.len())
    }

    /// The lanes that may share `needed` letters with a query, or `needed_if_alike` if they may
    /// start as it does.
    #[inline(always)]
    pub fn sift<S: Simd>(&self, simd: S, query: &Letters, needed: u8, needed_if_alike: u8) -> u64 {
        let mut shared = u8x64::splat(simd, 0);
        for &(class, count) in &query.counts {
            let counts = u8x64::load_array_ref(simd, &self.counts[class as usize % CLASSES].0);
            shared = shared.saturating_add(counts.min(count));
        }
        let alike = u8x64::load_array_ref(simd, &self.firsts.0).simd_eq(query.first);
        let passed = shared.simd_ge(needed) | (alike & shared.simd_ge(needed_if_alike));
        passed.to_bitmask() & self.occupied()
    }
}

/// Consecutive targets, without the missing ones.
pub struct Block {
    pub rows: Range<usize>,
    pub groups: Vec<Group>,
    symbols: Vec<Symbol>,
}

impl Block {
    /// `read` fetches a row, and says whether it is present.
    pub fn new(
        rows: Range<usize>,
        read: impl Fn(usize, &mut Vec<Symbol>) -> bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let (mut symbols, mut members, mut text) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows.clone() {
            if read(row, &mut text) {
                memory::reserve(&mut symbols, text.len())?;
                members.push(Member { row, span: symbols.len()..symbols.len() + text.len() });
                symbols.extend_from_slice(&text);
                checkpoint.spend(50 + 20 * text.len())?;
            }
        }
        symbols.shrink_to_fit();
        members.sort_unstable_by_key(|member| (member.span.len(), member.row));
        let mut groups = Vec::new();
        let mut members = members.into_iter();
        while members.len() > 0 {
            // A few long strings must not make a whole group slow, or too long for lanes.
            let len = members.as_slice()[0].span.len();
            let most = len.next_power_of_two().max(STRIP);
            let alike = members.as_slice().partition_point(|member| member.span.len() <= most);
            let members = members.by_ref().take(alike.min(LANES)).collect();
            memory::push(&mut groups, Group::new(members, &symbols))?;
        }
        groups.shrink_to_fit();
        Ok(Self { rows, groups, symbols })
    }

    #[inline(always)]
    pub fn text(&self, member: &Member) -> &[Symbol] {
        &self.symbols[member.span.clone()]
    }
}
