//! The alignments of many short pairs of DNA, with one pair in each lane.
//!
//! Idea: in a narrow band each row of `rows` must wait for the last, which leaves the vectors idle.
//! Here the lanes share one band and never wait. A, C, G, T and N make only 25 pairs of letters, so
//! one shuffle finds each lane's score.
//! Cost: 15 vector operations for a cell of every pair.
//!
//! ```text
//! for each group of pairs of similar shape:
//!     fill a narrow band, keeping every cell
//!     trace each pair whose score shows that the band was enough
//! repeat for the other pairs, in the bands that their scores ask for
//! ```

use fearless_simd::{dispatch, prelude::*};

use super::band::{Band, Worth};
use super::pair::align;
use super::scoring::{Mode, Scoring};
use super::trace::{Alignment, Ending, Table, trace};
use super::width::{Width, shuffled};
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

const BASES: &[u8; 5] = b"ACGTN";
const FIRST_SLACK: usize = 14;
/// The most cells, and letters in a sequence, that a group may have.
const MAX_CELLS: usize = 1 << 16;
const MAX_LEN: usize = 1 << 10;
/// Fewer pairs than this are faster one by one.
const MIN_GROUP: usize = 4;

/// A best alignment of each pair: the one that [`align`] gives.
pub fn align_all(
    scoring: &Scoring,
    pairs: &[[&[u8]; 2]],
    checkpoint: &mut Checkpoint,
) -> Result<Vec<Alignment>> {
    let mut found = vec![None; pairs.len()];
    if pairs.len() >= MIN_GROUP && scoring.largest <= i8::CEILING {
        let bases = Bases::new(scoring);
        let reads = pairs.iter().enumerate().filter_map(|(place, &pair)| bases.read(place, pair));
        let reads = reads.collect();
        dispatch!(simd::level(), simd => bases.align_in_groups(simd, reads, &mut found, checkpoint))?;
    }
    let finish = |(found, [a, b]): (Option<_>, &[&[u8]; 2])| {
        found.map_or_else(|| align(scoring, a, b, checkpoint), Ok)
    };
    found.into_iter().zip(pairs).map(finish).collect()
}

/// A pair that suits the lanes, as codes, and the band to try.
struct Read {
    place: usize,
    codes: [Vec<u8>; 2],
    worth: Worth,
    band: Band,
}

struct Bases<'a> {
    scoring: &'a Scoring,
    /// The place of each code among the bases, or else their number.
    numbers: [u8; 32],
    /// The score of bases `x` and `y`, at `5x + y`.
    scores: [u8; 64],
}

impl<'a> Bases<'a> {
    fn new(scoring: &'a Scoring) -> Self {
        let (mut numbers, mut scores) = ([BASES.len() as u8; 32], [0; 64]);
        let known = || {
            BASES
                .iter()
                .enumerate()
                .filter(|&(_, &base)| scoring.knows(base))
                .map(|(number, &base)| (number, usize::from(scoring.code(base))))
        };
        for (x, code) in known() {
            numbers[code] = x as u8;
            known().for_each(|(y, other)| {
                scores[BASES.len() * x + y] = scoring.table[code][other] as u8
            });
        }
        Self { scoring, numbers, scores }
    }

    #[inline(always)]
    fn number(&self, code: u8) -> u8 {
        self.numbers[usize::from(code & 31)]
    }

    fn read(&self, place: usize, pair: [&[u8]; 2]) -> Option<Read> {
        let [a_len, b_len] = pair.map(<[u8]>::len);
        // No cell of such a pair can reach either end of 16 bits.
        let fits = (a_len + b_len + 1) * self.scoring.largest as usize <= i16::CEILING as usize;
        if a_len.min(b_len) == 0 || a_len.max(b_len) > MAX_LEN || !fits {
            return None;
        }
        let codes = pair
            .map(|letters| Vec::from_iter(letters.iter().map(|&letter| self.scoring.code(letter))));
        let seen = codes.iter().flatten().fold(0_u32, |seen, code| seen | 1 << (code & 31));
        let is_base =
            |code: u8| seen >> code & 1 == 0 || usize::from(self.number(code)) < BASES.len();
        let (worth, band) =
            (Worth::of(self.scoring, &codes[0]), Band::trial(a_len, b_len, FIRST_SLACK));
        (0..32).all(is_base).then_some(Read { place, codes, worth, band })
    }

    /// Leaves `found` empty for a pair that no group suits.
    #[inline(always)]
    fn align_in_groups<S: Simd>(
        &self,
        simd: S,
        reads: Vec<Read>,
        found: &mut [Option<Alignment>],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut tables =
            Tables::<S> { band: Band::new(0, 0, 0), cells: Vec::new(), peaks: Vec::new() };
        let mut pending: Vec<_> = reads.iter().map(|read| (read, read.band)).collect();
        // The band that a score asks for holds that score, so the second round is the last.
        while !pending.is_empty() {
            pending.sort_by_key(|(_, band)| (band.rows * band.width(), band.low));
            for group in std::mem::take(&mut pending).chunks(S::i16s::LEN) {
                tables.band = group.iter().fold(group[0].1, |all, &(_, band)| all.joined(band));
                let cells = tables.band.rows * tables.band.width();
                if group.len() < MIN_GROUP || cells > MAX_CELLS {
                    continue;
                }
                checkpoint.spend(10 * cells)?;
                self.fill(simd, group, &mut tables);
                for (lane, &(read, Band { rows, columns, .. })) in group.iter().enumerate() {
                    let mut table = Lane { tables: &tables, lane };
                    let band = Band { rows, columns, ..tables.band };
                    let mut ending = Ending::new(self.scoring.mode, band);
                    for row in 1..=rows {
                        ending.offer(
                            row,
                            || tables.peaks[row - 1][lane].into(),
                            |column| table.inner_cell(row, column),
                        );
                    }
                    let end = ending.finish(self.scoring, |column| table.inner_cell(rows, column));
                    let needed = Band::new(
                        rows,
                        columns,
                        band.slack_for(end.score, self.scoring, &read.worth),
                    );
                    if band.covers(needed) {
                        let codes = read.codes.each_ref().map(Vec::as_slice);
                        found[read.place] = Some(trace(&mut table, self.scoring, codes, end)?);
                    } else {
                        pending.push((read, needed));
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, group: &[(&Read, Band)], tables: &mut Tables<S>) {
        let (scoring, band, width) = (self.scoring, tables.band, tables.band.width());
        let (open, extend) = (i16::splat(simd, scoring.open), i16::splat(simd, scoring.extend));
        let floor = i16::splat(simd, i16::FLOOR);
        let least = if scoring.mode == Mode::Local { i16::splat(simd, 0) } else { floor };
        // Past the end of `b`, the sum of two letters finds a score of 0.
        let padding = [0, (BASES.len() * BASES.len()) as i32];
        let mut letters = [
            vec![i16::splat(simd, padding[0]); band.rows],
            vec![i16::splat(simd, padding[1]); band.columns],
        ];
        for (lane, (read, _)) in group.iter().enumerate() {
            for ((letters, codes), factor) in
                letters.iter_mut().zip(&read.codes).zip([BASES.len() as i16, 1])
            {
                letters
                    .iter_mut()
                    .zip(codes)
                    .for_each(|(lanes, &code)| lanes[lane] = factor * i16::from(self.number(code)));
            }
        }
        // For each column: its cell in the last row, and the gap down from it into the next.
        let mut state = vec![[floor; 2]; band.columns + 1];
        for (column, state) in state[..=band.columns_in(1).1].iter_mut().enumerate() {
            let cell = i16::splat(simd, scoring.b_end(column));
            *state = [cell, cell.saturating_sub(open)];
        }
        tables.peaks.clear();
        tables.cells.resize(tables.cells.len().max(band.rows * width), floor);
        let last_place = i16::splat(simd, 31);
        for ((row, &a), cells) in (1..).zip(&letters[0]).zip(tables.cells.chunks_exact_mut(width)) {
            let (first, last) = band.columns_in(row);
            let border = i16::splat(simd, scoring.a_end(row));
            let (mut diagonal, mut peak) = (state[first - 1][0], floor);
            let mut across = if first == 1 { border.saturating_sub(open) } else { floor };
            state[0][0] = border;
            for ((state, &b), kept) in
                state[first..=last].iter_mut().zip(&letters[1][first - 1..]).zip(cells)
            {
                let [above, down] = *state;
                let score = shuffled::<S>(simd, &self.scores, (a + b).min(last_place).bitcast())
                    .bitcast::<S::i16s>()
                    << 8
                    >> 8;
                let ungapped = diagonal.saturating_add(score).max(down.max(least));
                let cell = ungapped.max(across);
                across = across.saturating_sub(extend).max(ungapped.saturating_sub(open));
                *state = [cell, down.saturating_sub(extend).max(cell.saturating_sub(open))];
                (diagonal, *kept, peak) = (above, cell, peak.max(cell));
            }
            tables.peaks.push(peak);
        }
    }
}

/// The cells of a group: each row from its first column on, and each row's highest.
struct Tables<S: Simd> {
    band: Band,
    cells: Vec<S::i16s>,
    peaks: Vec<S::i16s>,
}

struct Lane<'a, S: Simd> {
    tables: &'a Tables<S>,
    lane: usize,
}

impl<S: Simd> Table for Lane<'_, S> {
    #[inline(always)]
    fn inner_cell(&self, row: usize, column: usize) -> i32 {
        let (Tables { band, cells, .. }, (first, last)) =
            (self.tables, self.tables.band.columns_in(row));
        if column < first || column > last {
            return i32::FLOOR;
        }
        cells[(row - 1) * band.width() + column - first][self.lane].into()
    }
}
