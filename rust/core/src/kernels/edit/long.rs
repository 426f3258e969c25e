//! The number of edits between two long strings.
//!
//! Idea: cut the rows into strips, each of which crosses the columns of a band as a `Wave`. After
//! each strip, the band drops the diagonals that can no longer finish within the limit.
//! Source: Ukkonen (1985).
//! Cost: length × distance / 512 vector steps, in linear memory.

use fearless_simd::dispatch;
use rustc_hash::FxHashMap;

use super::band::{Band, widen};
use super::common::{longest_common, longest_common_short};
use super::diagonals::{MAX_FEW, count_few};
use super::narrow::{MAX_NARROW_LIMIT, count_narrow};
use super::short::{MAX_SHORT_LEN, common_ends};
use super::wave::{STRIP, STRIP_WORDS, WORD, Wave};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, simd};

/// A narrow band is crossed without a pause, so only this far.
const MAX_NARROW_LEN: usize = 1 << 22;
const GAPS: [f64; 2] = [1.0, 1.0];

/// Counts edits, reusing its memory from pair to pair.
#[derive(Default)]
pub struct LongCounter {
    /// For each symbol, the rows of the current strip that hold it. All zero between strips.
    table: Vec<[u64; STRIP_WORDS]>,
    /// For each column, the horizontal difference under the last strip that reached it.
    across: Vec<i8>,
    /// For each column, whether that strip offers a transposition. Empty if none is allowed.
    offers: Vec<u8>,
    /// The number of each symbol, if any is too large to index the table itself.
    numbers: FxHashMap<Symbol, Symbol>,
    renumbered: Vec<Symbol>,
}

impl LongCounter {
    /// The number of edits, or some number above `limit`. `rows` is the longer string.
    pub fn count(
        &mut self,
        rows: &[Symbol],
        columns: &[Symbol],
        limit: f64,
        transposes: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let gap = rows.len() - columns.len();
        // A small limit is settled along the diagonals. Otherwise a short try costs next to nothing.
        let root = rows.len().isqrt();
        let is_tight = limit <= MAX_FEW.min(root * 2 / 3) as f64;
        let few = if is_tight { limit as usize } else { MAX_FEW.min(root / 3) };
        match count_few(rows, columns, few, transposes) {
            Some(count) => return Ok(count as f64),
            None if is_tight => return Ok(f64::INFINITY),
            None => {}
        }
        if limit <= MAX_NARROW_LIMIT as f64 && rows.len() <= MAX_NARROW_LEN {
            checkpoint.spend(10 * columns.len())?;
            let count = dispatch!(simd::level(), simd => count_narrow(simd, rows, columns, limit as usize, transposes));
            return Ok(count.map_or(f64::INFINITY, |count| count as f64));
        }
        let first_guess = (gap + STRIP / 4) as f64;
        self.with_small_symbols(rows, columns, |this, rows, columns| {
            widen(first_guess, rows.len() as f64 / 16.0, limit, |guess, is_last| {
                let Some(band) = Band::new(rows.len(), columns.len()..=columns.len(), guess, GAPS)
                else {
                    return Ok(f64::INFINITY);
                };
                // Without a limit, the cost of a failed try is worth having: it is the next guess.
                let goal = (is_last || limit < rows.len() as f64 / 4.0)
                    .then_some((-(gap as isize), guess as usize));
                let corner = this.descend(rows, columns, band, goal, transposes, checkpoint)?;
                Ok(corner.map_or(f64::INFINITY, |corner| corner as f64))
            })
        })
    }

    /// The cost of turning `a` into `b` by insertions and deletions, or some number above `limit`.
    pub fn gap_cost(
        &mut self,
        [a, b]: [&[Symbol]; 2],
        gaps @ [insert, delete]: [f64; 2],
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<f64> {
        let (prefix, suffix) = common_ends(a, b);
        let (a, b) = (&a[prefix..a.len() - suffix], &b[prefix..b.len() - suffix]);
        let cost =
            |kept: usize| (b.len() - kept) as f64 * insert + (a.len() - kept) as f64 * delete;
        if a.len() <= MAX_SHORT_LEN && b.len() <= STRIP {
            return Ok(cost(dispatch!(simd::level(), simd => longest_common_short(simd, a, b))));
        }
        let first_guess = cost(a.len().min(b.len())) + (STRIP / 8) as f64 * (insert + delete);
        self.with_small_symbols(a, b, |Self { table, across, .. }, a, b| {
            widen(first_guess, cost(0) / 16.0, limit, |guess, _| {
                match Band::new(a.len(), b.len()..=b.len(), guess, gaps) {
                    Some(band) => longest_common([a, b], band, table, across, checkpoint).map(cost),
                    None => Ok(f64::INFINITY),
                }
            })
        })
    }

    /// The cells under `rows`, which begin a table whose path costs `total` and ends on `diagonal`.
    /// Cells that no such path visits may be too high.
    pub fn last_row(
        &mut self,
        [rows, columns]: [&[Symbol]; 2],
        band: Band,
        (diagonal, total): (isize, usize),
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<f64>> {
        self.with_small_symbols(rows, columns, |this, rows, columns| {
            this.descend(rows, columns, band, Some((diagonal, total)), false, checkpoint)
        })?;
        let mut cell = rows.len() as f64;
        let cells = self.across.iter().map(|&difference| {
            cell += f64::from(difference);
            cell
        });
        Ok([rows.len() as f64].into_iter().chain(cells).collect())
    }

    fn with_small_symbols<R>(
        &mut self,
        a: &[Symbol],
        b: &[Symbol],
        work: impl FnOnce(&mut Self, &[Symbol], &[Symbol]) -> R,
    ) -> R {
        let bits =
            |symbols: &[Symbol]| symbols.iter().fold(0, |bits, symbol| bits | symbol) as usize;
        let largest = bits(a) | bits(b);
        if largest < 256 {
            self.table.resize(self.table.len().max(largest + 1), [0; STRIP_WORDS]);
            return work(self, a, b);
        }
        let mut symbols = std::mem::take(&mut self.renumbered);
        symbols.clear();
        self.numbers.clear();
        for &symbol in a.iter().chain(b) {
            let next = self.numbers.len() as Symbol;
            symbols.push(*self.numbers.entry(symbol).or_insert(next));
        }
        self.table.resize(self.table.len().max(self.numbers.len()), [0; STRIP_WORDS]);
        let result = work(self, &symbols[..a.len()], &symbols[a.len()..]);
        self.renumbered = symbols;
        result
    }

    /// The last cell, unless no path can end on the diagonal of `goal` within its limit.
    fn descend(
        &mut self,
        rows: &[Symbol],
        columns: &[Symbol],
        mut band: Band,
        goal: Option<(isize, usize)>,
        transposes: bool,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<usize>> {
        self.across.clear();
        self.across.resize(columns.len(), 1);
        self.offers.clear();
        self.offers.resize(if transposes { columns.len() } else { 0 }, 0);
        // The cell at the bottom right of the last strip. Beyond it, that row rises by one a column.
        let (mut corner, mut reached) = (0, 0);
        for strip in blocks(0..rows.len(), STRIP) {
            let mut span = band.columns(strip.clone());
            // A transposition on the band's edge looks one column beyond it.
            let margin = usize::from(transposes);
            span.start = span.start.saturating_sub(margin);
            span.end = (span.end + margin).clamp(reached, columns.len());
            checkpoint.spend(20 * span.len())?;
            corner += span.end - reached;
            reached = span.end;
            let symbols = &rows[strip.clone()];
            for (row, &symbol) in symbols.iter().enumerate() {
                self.table[symbol as usize][row / WORD] |= 1 << (row % WORD);
            }
            let wave = Wave {
                table: &self.table,
                text: &columns[span.clone()],
                offers: self.offers.get_mut(span.clone()).unwrap_or_default(),
                across: &mut self.across[span],
                height: symbols.len(),
            };
            corner =
                if transposes { wave.cross::<true>(corner) } else { wave.cross::<false>(corner) };
            for &symbol in symbols {
                self.table[symbol as usize] = [0; STRIP_WORDS];
            }
            if let Some(goal) = goal
                && strip.end < rows.len()
                && !self.narrow(&mut band, strip.end, (reached, corner), goal)
            {
                return Ok(None);
            }
        }
        Ok(Some(corner + columns.len() - reached))
    }

    /// Drops hopeless diagonals from both sides, and returns whether any is left. Cells never fall
    /// along a diagonal, so one that is hopeless in this row stays so.
    fn narrow(
        &self,
        band: &mut Band,
        row: usize,
        (mut last, mut right): (usize, usize),
        (diagonal, limit): (isize, usize),
    ) -> bool {
        let is_hopeless = |column: usize, cell: usize| {
            cell + (column as isize - row as isize).abs_diff(diagonal) > limit
        };
        let mut first = band.columns(row..row).start.min(last);
        let sum = |differences: &[i8]| {
            differences.iter().map(|&difference| i16::from(difference)).sum::<i16>()
        };
        let rise: isize =
            self.across[first..last].chunks(1 << 14).map(|part| isize::from(sum(part))).sum();
        let mut left = right.wrapping_add_signed(-rise);
        while first < last && is_hopeless(first, left) {
            left = left.wrapping_add_signed(self.across[first].into());
            first += 1;
        }
        while first < last && is_hopeless(last, right) {
            last -= 1;
            right = right.wrapping_add_signed((-self.across[last]).into());
        }
        // Lower diagonals have not yet entered the table, so nothing is known against them.
        if first > 0 {
            band.lowest = band.lowest.max(first as isize - row as isize);
        }
        band.highest = band.highest.min(last as isize - row as isize);
        first == 0 || !is_hopeless(first, left)
    }
}
