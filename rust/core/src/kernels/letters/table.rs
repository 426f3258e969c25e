//! A group of targets, laid out so that one step of a kernel serves all its lanes.
//!
//! Only symbols that some query of the tile holds can match, so only they get a code. That keeps
//! the table small in any alphabet.

use rustc_hash::FxHashMap;

use super::{Cell, LANES, Lanes};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::words::SPACE;
use crate::runtime::memory;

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

    /// `None` if the codes might run out. A text takes at most one for each symbol and each word.
    pub fn learn(&mut self, text: &[Symbol], layout: Layout) -> Option<Coded> {
        if usize::from(self.last) + 2 * text.len() >= usize::from(Code::MAX) {
            return None;
        }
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
        Some(coded)
    }

    #[inline]
    fn code(&self, symbol: Symbol) -> Code {
        let known = self.narrow.get(symbol as usize).or_else(|| self.wide.get(&symbol));
        known.copied().unwrap_or(0)
    }
}

pub struct Table<W> {
    rows: Vec<Row<W>>,
    /// For each strip, the row of each code. Row 0 is empty, and serves codes that no lane holds.
    row_of: Vec<u32>,
    codes: usize,
    lens: Row<W>,
    /// For each strip, the bit of each lane's last position, if it lies there.
    ends: Vec<Row<W>>,
    shortest: usize,
    longest: usize,
}

impl<W: Cell> Table<W> {
    pub fn new() -> Self {
        let (rows, row_of, ends) = Default::default();
        let lens = Row([W::default(); LANES]);
        Self { rows, row_of, codes: 0, lens, ends, shortest: 0, longest: 0 }
    }

    /// Lays out some strings, shortest first. Positions are cut into `strips` of a cell's bits.
    pub fn load<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [Symbol]>,
        strips: usize,
        alphabet: &Alphabet,
        layout: Layout,
    ) -> Result<()> {
        let empty = Row([W::default(); LANES]);
        self.rows.clear();
        self.row_of.clear();
        self.ends.clear();
        (self.lens, self.codes) = (empty, usize::from(alphabet.last) + 1);
        if layout != Layout::Columns {
            // Row 1 collects the symbols that no query holds, which spares a branch.
            self.rows.extend([empty; 2]);
            self.ends.resize(strips, empty);
            lengthen(&mut self.row_of, strips * self.codes, 0)?;
            self.row_of.iter_mut().step_by(self.codes).for_each(|row| *row = 1);
        }
        for (lane, text) in texts.enumerate() {
            self.shortest = if lane == 0 { text.len() } else { self.shortest };
            (self.longest, self.lens.0[lane]) = (text.len(), W::of(text.len()));
            if layout == Layout::Columns {
                lengthen(&mut self.rows, text.len(), empty)?;
                for (column, &symbol) in self.rows.iter_mut().zip(text) {
                    column.0[lane] = W::of(alphabet.code(symbol).into());
                }
                continue;
            }
            if let Some(last) = text.len().checked_sub(1) {
                self.ends[last / W::BITS].0[lane] = W::of(1) << (last % W::BITS);
            }
            for (strip, symbols) in text.chunks(W::BITS).enumerate() {
                for (at, &symbol) in symbols.iter().enumerate() {
                    self.mark(strip, alphabet.code(symbol), lane, W::of(1) << at)?;
                }
            }
            let mut at = 0;
            for word in spaced_words(text, layout) {
                let (code, end) = (alphabet.words.get(word).copied().unwrap_or(0), at + word.len());
                while at < end {
                    let len = (end - at).min(W::BITS - at % W::BITS);
                    self.mark(at / W::BITS, code, lane, W::low_bits(len) << (at % W::BITS))?;
                    at += len;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn mark(&mut self, strip: usize, code: Code, lane: usize, bits: W) -> Result<()> {
        let row = &mut self.row_of[strip * self.codes + usize::from(code)];
        if *row == 0 {
            *row = self.rows.len() as u32;
            memory::push(&mut self.rows, Row([W::default(); LANES]))?;
        }
        let cell = &mut self.rows[*row as usize].0[lane];
        *cell = *cell | bits;
        Ok(())
    }
}

#[inline(always)]
fn lengthen<T: Clone>(items: &mut Vec<T>, len: usize, filler: T) -> Result<()> {
    if items.len() < len {
        memory::reserve(items, len - items.len())?;
        items.resize(len, filler);
    }
    Ok(())
}

/// The first `count` rows of a kernel's scratch, which hold whatever was left in them.
#[inline(always)]
pub fn spare_rows<W: Cell>(scratch: &mut Vec<Row<W>>, count: usize) -> Result<&mut [Row<W>]> {
    lengthen(scratch, count, Row([W::default(); LANES]))?;
    Ok(&mut scratch[..count])
}

/// As many lanes of a table as one `V` holds, at one strip of their positions.
#[derive(Clone, Copy)]
pub struct Part<'a, V: Lanes> {
    table: &'a Table<V::Cell>,
    first: usize,
    strip: usize,
    /// Where this is the constant 1, all that passes between strips is compiled away.
    pub strips: usize,
    pub zero: V,
    /// The least and the greatest length in the whole table.
    pub shortest: usize,
    pub longest: usize,
}

impl<'a, V: Lanes> Part<'a, V> {
    #[inline(always)]
    pub fn new(table: &'a Table<V::Cell>, first: usize, strips: usize, zero: V) -> Self {
        let (shortest, longest) = (table.shortest, table.longest);
        Self { table, first, strip: 0, strips, zero, shortest, longest }
    }

    #[inline(always)]
    pub fn at_strip(self, strip: usize) -> Self {
        Self { strip, ..self }
    }

    #[inline(always)]
    fn read(&self, row: &Row<V::Cell>) -> V {
        // The cap is never reached, but lets the compiler drop the bounds check.
        self.zero.load(&row.0[self.first.min(LANES - V::LEN)..])
    }

    /// Where each lane holds a symbol or a word.
    #[inline(always)]
    pub fn positions(&self, code: Code) -> V {
        let Table { rows, row_of, codes, .. } = self.table;
        self.read(&rows[row_of[self.strip * codes + usize::from(code)] as usize])
    }

    /// The code that each lane holds at a position.
    #[inline(always)]
    pub fn column(&self, at: usize) -> V {
        self.read(&self.table.rows[at])
    }

    #[inline(always)]
    pub fn lens(&self) -> V {
        self.read(&self.table.lens)
    }

    #[inline(always)]
    pub fn ends(&self) -> V {
        self.read(&self.table.ends[self.strip])
    }

    /// Sets each distance from the lane's length and its share of `results`.
    #[inline(always)]
    pub fn finish<const N: usize>(
        &self,
        results: [V; N],
        distances: &mut [f64],
        distance: impl Fn(f64, [V::Cell; N]) -> f64,
    ) {
        let mut rows = [Row([Default::default(); LANES]); N];
        for at in 0..N {
            results[at].store(&mut rows[at].0);
        }
        let (lens, distances) =
            (&self.table.lens.0[self.first..][..V::LEN], &mut distances[..V::LEN]);
        for lane in 0..V::LEN {
            let mut own = [Default::default(); N];
            for at in 0..N {
                own[at] = rows[at].0[lane];
            }
            distances[lane] = distance(lens[lane].real(), own);
        }
    }
}
