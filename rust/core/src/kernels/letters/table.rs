//! A group of targets, laid out so that one step of a kernel serves all its lanes.
//!
//! Only symbols that some query of the tile holds can match, so only they get a code. That keeps
//! the table small in any alphabet.

use rustc_hash::FxHashMap;

use super::{Cell, LANES, Lanes};
use crate::data::Symbol;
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
    lens: Row<W>,
    /// The bit of each lane's last position.
    ends: Row<W>,
    shortest: usize,
    longest: usize,
}

impl<W: Cell> Table<W> {
    pub fn new() -> Self {
        let lens = Row([W::default(); LANES]);
        Self { rows: Vec::new(), row_of: Vec::new(), lens, ends: lens, shortest: 0, longest: 0 }
    }

    /// Lays out some strings, shortest first. For positions, each must fit in a word.
    pub fn load<'a>(
        &mut self,
        texts: impl Iterator<Item = &'a [Symbol]>,
        alphabet: &Alphabet,
        layout: Layout,
    ) {
        let empty = Row([W::default(); LANES]);
        self.rows.clear();
        self.row_of.clear();
        (self.lens, self.ends) = (empty, empty);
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
                self.ends.0[lane] = W::of(1) << at;
                self.mark(alphabet.code(symbol), lane, W::of(1) << at);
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
            self.rows.push(Row([W::default(); LANES]));
        }
        let cell = &mut self.rows[usize::from(*row)].0[lane];
        *cell = *cell | bits;
    }
}

/// As many lanes of a table as one `V` holds.
#[derive(Clone, Copy)]
pub struct Part<'a, V: Lanes> {
    table: &'a Table<V::Cell>,
    first: usize,
    pub zero: V,
    /// The least and the greatest length in the whole table.
    pub shortest: usize,
    pub longest: usize,
}

impl<'a, V: Lanes> Part<'a, V> {
    #[inline(always)]
    pub fn new(table: &'a Table<V::Cell>, first: usize, zero: V) -> Self {
        Self { table, first, zero, shortest: table.shortest, longest: table.longest }
    }

    #[inline(always)]
    fn read(&self, row: &Row<V::Cell>) -> V {
        // The cap is never reached, but lets the compiler drop the bounds check.
        self.zero.load(&row.0[self.first.min(LANES - V::LEN)..])
    }

    /// Where each lane holds a symbol or a word.
    #[inline(always)]
    pub fn positions(&self, code: Code) -> V {
        self.read(&self.table.rows[usize::from(self.table.row_of[usize::from(code)])])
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
        self.read(&self.table.ends)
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
