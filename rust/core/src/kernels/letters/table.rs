//! A group of targets, laid out so that one step of a kernel serves all its lanes.
//!
//! Only symbols that some query of the tile holds can match, so only they get a code. That keeps
//! the table small in any alphabet.

use std::num::Wrapping;
use std::ops::{Shl, Shr, Sub};

use rustc_hash::FxHashMap;

use super::LANES;
use crate::data::Symbol;
use crate::kernels::edit::myers;
use crate::kernels::words::SPACE;

/// A symbol or a word of the queries. 0 stands for every other.
pub type Code = u16;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A row for each code, with a bit for each position that holds it.
    Positions,
    /// The same, and a row for each word, which is taken with the space after it.
    PositionsAndWords,
    /// A row for each position, with the code that it holds.
    Columns,
}

/// One value for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row<T>(pub [T; LANES]);

/// An unsigned integer that wraps. Kernels are plain loops over lanes, which the compiler
/// vectorises for each width.
pub trait Word:
    myers::Word + Ord + Sub<Output = Self> + Shl<usize, Output = Self> + Shr<usize, Output = Self>
{
    const BITS: usize;
    const ZERO: Self;
    const ONE: Self;

    fn of(small: usize) -> Self;
    fn ones(self) -> Self;
    /// A small count, as a float.
    fn real(self) -> f64;

    #[inline(always)]
    fn flag(is_set: bool) -> Self {
        if is_set { Self::ONE } else { Self::ZERO }
    }

    #[inline(always)]
    fn only_if(self, is_kept: bool) -> Self {
        if is_kept { self } else { Self::ZERO }
    }

    #[inline(always)]
    fn lowest_bit(self) -> Self {
        self & (Self::ZERO - self)
    }

    #[inline(always)]
    fn low_bits(count: usize) -> Self {
        if count < Self::BITS { (Self::ONE << count) - Self::ONE } else { !Self::ZERO }
    }
}

macro_rules! words {
    ($($integer:ty),*) => {$(
        impl Word for Wrapping<$integer> {
            const BITS: usize = <$integer>::BITS as usize;
            const ZERO: Self = Self(0);
            const ONE: Self = Self(1);

            #[inline(always)]
            fn of(small: usize) -> Self {
                Self(small as $integer)
            }

            #[inline(always)]
            fn ones(self) -> Self {
                Self::of(self.0.count_ones() as usize)
            }

            #[inline(always)]
            fn real(self) -> f64 {
                f64::from(self.0 as i32)
            }
        }
    )*};
}
words!(u16, u32, u64, u128);

/// A query in codes.
#[derive(Default)]
pub struct Coded {
    pub symbols: Vec<Code>,
    /// The code and the length of each word, if the layout has words.
    pub words: Vec<(Code, usize)>,
}

/// Gives codes to the symbols and words of a tile's queries.
pub struct Alphabet {
    narrow: [Code; 256],
    wide: FxHashMap<Symbol, Code>,
    words: FxHashMap<Vec<Symbol>, Code>,
    last: Code,
}

fn spaced_words(text: &[Symbol], layout: Layout) -> impl Iterator<Item = &[Symbol]> {
    let text = if layout == Layout::PositionsAndWords { text } else { &[] };
    text.split_inclusive(|&symbol| symbol == SPACE)
}

impl Alphabet {
    pub fn new() -> Self {
        Self { narrow: [0; 256], wide: Default::default(), words: Default::default(), last: 0 }
    }

    pub fn learn(&mut self, text: &[Symbol], layout: Layout) -> Coded {
        let Self { narrow, wide, words, last } = self;
        let mut settle = |code: &mut Code| {
            if *code == 0 {
                *last += 1;
                *code = *last;
            }
            *code
        };
        let mut coded = Coded::default();
        coded.symbols.extend(text.iter().map(|&symbol| match narrow.get_mut(symbol as usize) {
            Some(code) => settle(code),
            None => settle(wide.entry(symbol).or_default()),
        }));
        for word in spaced_words(text, layout) {
            coded.words.push((settle(words.entry(word.to_vec()).or_default()), word.len()));
        }
        coded
    }

    #[inline]
    fn code(&self, symbol: Symbol) -> Code {
        let known = self.narrow.get(symbol as usize).or_else(|| self.wide.get(&symbol));
        known.copied().unwrap_or(0)
    }
}

pub struct Table<W> {
    rows: Vec<Row<W>>,
    /// The row of each code. Row 0 is empty, and serves the codes that no lane holds.
    row_of: Vec<u16>,
    pub lens: Row<W>,
    pub shortest: usize,
    pub longest: usize,
}

impl<W: Word> Table<W> {
    pub fn new() -> Self {
        let lens = Row([W::ZERO; LANES]);
        Self { rows: Vec::new(), row_of: Vec::new(), lens, shortest: 0, longest: 0 }
    }

    /// Lays out some strings, shortest first. For positions, each must fit in a word.
    pub fn load<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [Symbol]>,
        alphabet: &Alphabet,
        layout: Layout,
    ) {
        let empty = Row([W::ZERO; LANES]);
        self.rows.clear();
        self.row_of.clear();
        self.lens = empty;
        if layout != Layout::Columns {
            // Row 1 collects the symbols that no query holds, which spares a branch.
            self.rows.extend([empty; 2]);
            self.row_of.resize(usize::from(alphabet.last) + 1, 0);
            self.row_of[0] = 1;
        }
        for (lane, text) in texts.enumerate() {
            self.shortest = if lane == 0 { text.len() } else { self.shortest };
            (self.longest, self.lens.0[lane]) = (text.len(), W::of(text.len()));
            if layout == Layout::Columns {
                self.rows.resize(text.len(), empty);
                for (column, &symbol) in self.rows.iter_mut().zip(text) {
                    column.0[lane] = W::of(alphabet.code(symbol).into());
                }
                continue;
            }
            for (at, &symbol) in text.iter().enumerate() {
                self.mark(alphabet.code(symbol), lane, W::ONE << at);
            }
            let mut at = 0;
            for word in spaced_words(text, layout) {
                let code = alphabet.words.get(word).copied().unwrap_or(0);
                self.mark(code, lane, W::low_bits(word.len()) << at);
                at += word.len();
            }
        }
    }

    #[inline]
    fn mark(&mut self, code: Code, lane: usize, bits: W) {
        let row = &mut self.row_of[usize::from(code)];
        if *row == 0 {
            *row = self.rows.len() as u16;
            self.rows.push(Row([W::ZERO; LANES]));
        }
        let cell = &mut self.rows[usize::from(*row)].0[lane];
        *cell = *cell | bits;
    }

    /// Where each lane holds a symbol or a word.
    #[inline(always)]
    pub fn positions(&self, code: Code) -> &[W; LANES] {
        &self.rows[usize::from(self.row_of[usize::from(code)])].0
    }

    #[inline(always)]
    pub fn columns(&self) -> &[Row<W>] {
        &self.rows
    }
}
