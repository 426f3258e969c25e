//! Hash keys that two strings must share if they are at most two edits apart.
//!
//! Idea: deleting up to two symbols from each makes two close strings equal, and where the gaps
//! lie tells how many edits that took. Short strings are filed under every such variant. A long
//! string would have too many, so it is cut in three: two edits leave one part whole.
//! Source: Mor and Fraenkel (1982); FastSS (Bocek, Hunt and Stiller, 2007) for the gaps; Pass-Join
//! (Li, Deng, Wang and Feng, 2011) for where a part can lie.
//! Cost: at most 67 keys for a stored string, and about 100 for a query.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;

use crate::data::Symbol;

pub const MAX_EDITS: usize = 2;
/// The longest string that is filed under its variants.
const MAX_SHORT_LEN: usize = 11;
const MAX_VARIED_LEN: usize = MAX_SHORT_LEN + MAX_EDITS;
const PARTS: usize = MAX_EDITS + 1;

/// A multiplier for each position of a variant.
const WEIGHTS: [u64; MAX_VARIED_LEN] = {
    let (mut weights, mut position) = ([0; MAX_VARIED_LEN], 0);
    while position < MAX_VARIED_LEN {
        weights[position] = mix(position as u64 + 1) | 1;
        position += 1;
    }
    weights
};

const fn mix(value: u64) -> u64 {
    let value = value.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (value ^ value >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}

/// The positions in a variant, in order, before which a symbol was deleted: four bits each.
#[derive(Clone, Copy)]
pub struct Gaps(pub u8);

impl Gaps {
    const ABSENT: u8 = 15;

    fn new(first: usize, second: usize) -> Self {
        Self((first << 4 | second) as u8)
    }

    /// For the gaps of each other string that shares the variant, the edits between the two.
    #[inline]
    pub fn edits_to(self) -> &'static [u8; 256] {
        static TABLE: LazyLock<Vec<[u8; 256]>> = LazyLock::new(|| {
            (0..=255)
                .map(|own| std::array::from_fn(|other| Gaps::edits(own, other as u8)))
                .collect()
        });
        &TABLE[usize::from(self.0)]
    }

    /// Each gap is one edit, but a gap at the same place on both sides is one substitution.
    fn edits(own: u8, other: u8) -> u8 {
        let ([a, b], [c, d]) = ([own >> 4, own & 15], [other >> 4, other & 15]);
        let is_gap = |position: u8| u8::from(position != Self::ABSENT);
        let meet = |x: u8, y: u8| u8::from(x == y) & is_gap(x);
        let shared = (meet(a, c) + meet(b, d)).max(meet(a, d)).max(meet(b, c));
        is_gap(a) + is_gap(b) + is_gap(c) + is_gap(d) - shared
    }
}

#[derive(Clone, Copy)]
pub struct Key {
    pub hash: u64,
    pub gaps: Gaps,
    pub is_variant: bool,
}

/// Whether a string is itself filed under every variant that it looks under.
pub fn is_filed_by_variants(len: usize) -> bool {
    len <= MAX_SHORT_LEN
}

/// The keys to file a string under.
#[inline]
pub fn stored(symbols: &[Symbol], mut visit: impl FnMut(Key)) {
    if is_filed_by_variants(symbols.len()) {
        variants(symbols, 0..MAX_EDITS + 1, &mut visit);
    } else {
        (0..PARTS).for_each(|part| {
            visit(part_key(&symbols[part_span(symbols.len(), part)], symbols.len(), part))
        });
    }
}

/// The keys to look under for every string within `edits` of a query, and not shorter than `shortest`.
pub fn wanted(symbols: &[Symbol], edits: usize, shortest: usize, mut visit: impl FnMut(Key)) {
    let len = symbols.len();
    let shortest = shortest.max(len.saturating_sub(edits));
    if shortest <= MAX_SHORT_LEN {
        variants(symbols, len.saturating_sub(MAX_SHORT_LEN)..edits + 1, &mut visit);
    }
    for stored_len in shortest.max(MAX_SHORT_LEN + 1)..=len + edits {
        let growth = len as isize - stored_len as isize;
        for part in 0..=edits {
            // Some whole part has at most one edit for each part before it, and the rest after it.
            let (before, after) = (part as isize, (edits - part) as isize);
            let span = part_span(stored_len, part);
            for shift in (-before).max(growth - after)..=before.min(growth + after) {
                if let Some(symbols) = symbols
                    .get(span.start.wrapping_add_signed(shift)..span.end.wrapping_add_signed(shift))
                {
                    visit(part_key(symbols, stored_len, part));
                }
            }
        }
    }
}

fn part_span(len: usize, part: usize) -> Range<usize> {
    len * part / PARTS..len * (part + 1) / PARTS
}

fn part_key(symbols: &[Symbol], len: usize, part: usize) -> Key {
    Key {
        hash: mix(FxBuildHasher.hash_one((symbols, len, part))),
        gaps: Gaps(u8::MAX),
        is_variant: false,
    }
}

/// The variants with each number of `deletions`. Sums of prefixes give each hash in constant time.
#[inline]
fn variants(symbols: &[Symbol], deletions: Range<usize>, visit: &mut impl FnMut(Key)) {
    // `sums[shift][end]` weighs the symbols before `end` as if they stood `shift` places earlier.
    let mut sums = [[0_u64; MAX_VARIED_LEN + 1]; MAX_EDITS + 1];
    for (shift, sums) in sums.iter_mut().enumerate() {
        for (position, &symbol) in symbols.iter().enumerate().skip(shift) {
            sums[position + 1] = sums[position]
                .wrapping_add((u64::from(symbol) + 1).wrapping_mul(WEIGHTS[position - shift]));
        }
    }
    let (len, absent) = (symbols.len(), usize::from(Gaps::ABSENT));
    let between =
        |shift: usize, start: usize, end: usize| sums[shift][end].wrapping_sub(sums[shift][start]);
    let mut emit = |pieces: [u64; 3], gaps| {
        visit(Key {
            hash: mix(pieces.into_iter().fold(0, u64::wrapping_add)),
            gaps,
            is_variant: true,
        })
    };
    if deletions.contains(&0) {
        emit([sums[0][len], 0, 0], Gaps::new(absent, absent));
    }
    for (first, &before) in sums[0][..len].iter().enumerate() {
        if deletions.contains(&1) {
            emit([before, between(1, first + 1, len), 0], Gaps::new(first, absent));
        }
        if deletions.contains(&2) {
            for second in first + 1..len {
                let pieces = [before, between(1, first + 1, second), between(2, second + 1, len)];
                emit(pieces, Gaps::new(first, second - 1));
            }
        }
    }
}
