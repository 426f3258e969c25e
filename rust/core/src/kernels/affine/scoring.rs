//! What an alignment earns and pays, in whole numbers.

use crate::error::Result;
use crate::runtime::memory;

/// A letter's code indexes a row of this many bytes, which one shuffle can search.
const CODES: usize = 32;
pub const MAX_LETTERS: usize = CODES - 1;
/// The code past the end of a sequence. It scores 0.
pub(super) const PADDING: u8 = MAX_LETTERS as u8;
const FOREIGN: u8 = u8::MAX;

/// Which ends of the two sequences may be left out of the alignment for nothing.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Mode {
    /// None.
    Global,
    /// Those of `b`.
    Infix,
    /// At each end, that of either sequence.
    Semiglobal,
    /// All.
    Local,
}

#[derive(Clone)]
pub struct Scoring {
    pub mode: Mode,
    pub(super) open: i32,
    pub(super) extend: i32,
    codes: [u8; 256],
    pub(super) table: [[i32; CODES]; CODES],
    /// For each code, a bit for each code that a CIGAR calls its match.
    matches: [u32; CODES],
    /// The table again, a byte of each score at a time, highest first. Rows fill a widest vector.
    pub(super) byte_tables: Vec<[[u8; 64]; CODES]>,
    /// The most that each code can earn, or else 0.
    pub(super) gains: [i32; CODES],
    /// The largest score or cost, without its sign.
    pub(super) largest: i32,
}

impl Scoring {
    /// Each of `letters` lists the spellings of one letter, which are read in either case. `pair`
    /// gives the score of two letters, and whether they match. `open >= extend >= 0`.
    pub fn new(
        letters: &[Vec<u8>],
        pair: impl Fn(usize, usize) -> (i32, bool),
        [open, extend]: [i32; 2],
        mode: Mode,
    ) -> Self {
        assert!(letters.len() <= MAX_LETTERS && open >= extend && extend >= 0);
        let (mut codes, mut table, mut matches) = ([FOREIGN; 256], [[0; CODES]; CODES], [0; CODES]);
        for (code, spellings) in letters.iter().enumerate() {
            for letter in spellings {
                codes[usize::from(letter.to_ascii_uppercase())] = code as u8;
                codes[usize::from(letter.to_ascii_lowercase())] = code as u8;
            }
            for (other, entry) in table[code][..letters.len()].iter_mut().enumerate() {
                let (score, is_match) = pair(code, other);
                *entry = score;
                matches[code] |= u32::from(is_match) << other;
            }
        }
        let largest = table.as_flattened().iter().fold(1, |most, score| score.abs().max(most));
        let byte_table = |byte: u32| {
            table.map(|row| std::array::from_fn(|code| (row[code % CODES] >> (8 * byte)) as u8))
        };
        let byte_tables = (0..(largest.ilog2() + 2).div_ceil(8)).rev().map(byte_table).collect();
        let gains = table.map(|row| row.into_iter().fold(0, i32::max));
        let largest = largest.max(open);
        Self { mode, open, extend, codes, table, matches, byte_tables, gains, largest }
    }

    pub fn knows(&self, letter: u8) -> bool {
        self.code(letter) != FOREIGN
    }

    pub fn is_symmetric(&self) -> bool {
        let is_mirrored = |x: usize| (0..x).all(|y| self.table[x][y] == self.table[y][x]);
        self.mode != Mode::Infix && (0..CODES).all(is_mirrored)
    }

    /// The most letters that a pair may have together, for 32 bits to hold every cell.
    pub fn max_total_len(&self) -> usize {
        ((1 << 29) / self.largest as usize).saturating_sub(64)
    }

    #[inline]
    pub(super) fn code(&self, letter: u8) -> u8 {
        self.codes[usize::from(letter)]
    }

    pub(super) fn encode(&self, letters: &[u8]) -> Result<Vec<u8>> {
        memory::collect(letters.iter().map(|&letter| self.code(letter)))
    }

    /// The most that some codes of `a` can earn.
    pub(super) fn gain_of(&self, codes: &[u8]) -> i32 {
        codes.iter().map(|&code| self.gains[usize::from(code & 31)]).sum()
    }

    #[inline]
    pub(super) fn is_match(&self, a: u8, b: u8) -> bool {
        self.matches[usize::from(a)] >> b & 1 == 1
    }

    #[inline]
    fn gap(&self, len: usize) -> i32 {
        if len == 0 { 0 } else { -self.open - (len as i32 - 1) * self.extend }
    }

    /// The score of leaving `len` letters at an end of `a` unpaired.
    #[inline]
    pub(super) fn a_end(&self, len: usize) -> i32 {
        if matches!(self.mode, Mode::Global | Mode::Infix) { self.gap(len) } else { 0 }
    }

    /// The same for `b`.
    #[inline]
    pub(super) fn b_end(&self, len: usize) -> i32 {
        if self.mode == Mode::Global { self.gap(len) } else { 0 }
    }
}
