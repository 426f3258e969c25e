//! A block of target strings, laid out for the bit-sliced kernel.
//!
//! Strings are sorted by length and split into groups of one string for each bit of a vector.
//! Symbols are numbered within the block, and a group stores those numbers as bit planes: three
//! bits a symbol for DNA, about seven for names.

use std::ops::Range;
use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, prelude::*};
use rustc_hash::FxHashMap;

use super::bits::{Bits, transpose};
use super::grams::GramSets;
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// The most strings in a block, so that a position within it fits in 16 bits.
pub const MAX_BLOCK: usize = 1 << 13;
/// The longest string that the bit-sliced kernel takes, so that its counts fit in 16 bits.
pub const MAX_SLICED_LEN: usize = (1 << 14) - 1;

/// Numbers the symbols of a block from 1. Any other symbol is 0.
pub struct Alphabet {
    bytes: [u32; 256],
    others: FxHashMap<Symbol, u32>,
    pub len: usize,
}

impl Alphabet {
    #[inline]
    pub fn code(&self, symbol: Symbol) -> u32 {
        match self.bytes.get(symbol as usize) {
            Some(&code) => code,
            None => self.others.get(&symbol).copied().unwrap_or(0),
        }
    }

    #[inline]
    fn learn(&mut self, symbol: Symbol) -> u32 {
        let code = match self.bytes.get_mut(symbol as usize) {
            Some(code) => code,
            None => self.others.entry(symbol).or_insert(0),
        };
        if *code == 0 {
            *code = self.len as u32;
            self.len += 1;
        }
        *code
    }
}

/// Strings of similar length that share a vector.
pub struct Group {
    /// Its part of [`Block::order`].
    pub members: Range<usize>,
    pub shortest: usize,
    pub longest: usize,
    /// The number of planes that hold a symbol's code.
    pub depth: usize,
    /// For each position, `depth` planes.
    pub planes: Vec<u64>,
    /// For each position from `shortest` on, the strings that reach it.
    pub reaches: Vec<u64>,
    /// The length of each string.
    pub lens: Vec<u16>,
    /// Made when a search first wants them.
    pub grams: OnceLock<GramSets>,
    pub last_target: usize,
}

pub struct Block {
    pub first_target: usize,
    pub alphabet: Alphabet,
    /// Positions within the block of the strings that are not missing, shortest first.
    pub order: Vec<u16>,
    /// For each string, its position in `order`.
    pub ranks: Vec<u16>,
    pub groups: Vec<Group>,
    /// Parts of `order` that are too few or too long to be worth a vector.
    pub unsliced: Vec<Range<usize>>,
}

/// How many strings a vector holds.
pub fn lanes(level: Level) -> usize {
    #[inline(always)]
    fn bits<S: Simd>(_: S) -> usize {
        S::u8s::LEN * 8
    }
    dispatch!(level, simd => bits(simd))
}

impl Block {
    pub fn pack(
        level: Level,
        strings: &Strings,
        rows: Range<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let first_target = rows.start;
        let mut keys: Vec<_> = rows
            .clone()
            .filter_map(|row| Some(strings.len_of(row)? * MAX_BLOCK + row - first_target))
            .collect();
        keys.sort_unstable();
        let order: Vec<_> = keys.iter().map(|key| (key % MAX_BLOCK) as u16).collect();
        let lens: Vec<_> = keys.iter().map(|key| key / MAX_BLOCK).collect();
        let mut ranks = vec![0; rows.len()];
        (0..).zip(&order).for_each(|(rank, &position)| ranks[usize::from(position)] = rank);

        let alphabet = Alphabet { bytes: [0; 256], others: FxHashMap::default(), len: 1 };
        let mut block =
            Self { first_target, alphabet, order, ranks, groups: Vec::new(), unsliced: Vec::new() };
        // Groups are cut from the long end, so that the one left part empty is the cheapest.
        let mut end = lens.len();
        while end > 0 {
            let members = end.saturating_sub(lanes(level))..end;
            if is_worth_slicing(&lens[members.clone()]) {
                checkpoint.spend(4 * members.len() * lens[end - 1])?;
                memory::require(3 * lanes(level) * lens[end - 1])?;
                end = members.start;
                let group = dispatch!(level, simd => block.slice(simd, strings, members, &lens));
                block.groups.push(group);
            } else {
                match block.unsliced.last_mut() {
                    Some(unsliced) if unsliced.start == end => unsliced.start -= 1,
                    _ => block.unsliced.push(end - 1..end),
                }
                end -= 1;
            }
        }
        block.groups.reverse();
        Ok(block)
    }

    pub fn target(&self, rank: usize) -> usize {
        self.first_target + usize::from(self.order[rank])
    }

    #[inline(always)]
    fn slice<S: Simd>(
        &mut self,
        simd: S,
        strings: &Strings,
        members: Range<usize>,
        lens: &[usize],
    ) -> Group {
        let (lanes, words) = (S::u8s::LEN * 8, Bits::<S>::LEN);
        let (shortest, longest) = (lens[members.start], lens[members.end - 1]);
        // One layer for each byte of a code, holding that byte for every position and string.
        let mut layers = vec![vec![0_u8; longest * lanes]];
        for (lane, rank) in members.clone().enumerate() {
            let mut place = lane;
            strings.for_each(self.target(rank), |symbol| {
                let code = self.alphabet.learn(symbol);
                layers[0][place] = code as u8;
                if code > 255 {
                    layers.resize_with(layers.len().max(code.ilog2() as usize / 8 + 1), || {
                        vec![0; longest * lanes]
                    });
                    layers
                        .iter_mut()
                        .zip(code.to_le_bytes())
                        .for_each(|(layer, byte)| layer[place] = byte);
                }
                place += lanes;
            });
        }
        let depth = ((self.alphabet.len.ilog2() + 1) as usize).min(8 * layers.len());
        let mut planes = Vec::with_capacity(longest * depth * words);
        for position in 0..longest {
            for (number, layer) in layers.iter().enumerate() {
                for plane in
                    to_planes(simd, &layer[position * lanes..]).iter().take(depth - 8 * number)
                {
                    planes.extend_from_slice(plane.as_slice());
                }
            }
        }
        let (mut reaches, mut flags) = (Vec::new(), vec![1; lanes]);
        for position in shortest..longest {
            flags[..lens[members.clone()].partition_point(|&len| len <= position)].fill(0);
            reaches.extend_from_slice(to_planes(simd, &flags)[0].as_slice());
        }
        let last_target = members.clone().map(|rank| self.target(rank)).max().unwrap_or(0);
        let (lens, grams) =
            (lens[members.clone()].iter().map(|&len| len as u16).collect(), OnceLock::new());
        Group { members, shortest, longest, depth, planes, reaches, lens, grams, last_target }
    }
}

/// Compares rough cycle counts against a query of typical length: a vector for all, or a word each.
fn is_worth_slicing(lens: &[usize]) -> bool {
    let (typical, longest) = (lens[lens.len() / 2], lens[lens.len() - 1]);
    let sliced = 100 + 2 * typical * longest;
    // An outlier is left out when stretching the whole group costs more than measuring it alone.
    let is_outlier = lens.len() > 1 && longest > 32 + 2 * lens[lens.len().saturating_sub(16)];
    longest <= MAX_SLICED_LEN
        && !is_outlier
        && sliced
            < lens.len()
                * (60 + typical * if typical <= 64 { 8 } else { 20 * typical.div_ceil(512) })
}

#[inline(always)]
fn to_planes<S: Simd>(simd: S, bytes: &[u8]) -> [Bits<S>; 8] {
    let mut vectors = [Bits::<S>::splat(simd, 0); 8];
    for (vector, bytes) in vectors.iter_mut().zip(bytes.chunks_exact(S::u8s::LEN)) {
        *vector = S::u8s::from_slice(simd, bytes).bitcast();
    }
    transpose::<S>(&mut vectors);
    vectors
}
