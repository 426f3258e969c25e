//! The score or the alignment of one pair, in time that follows its differences.
//!
//! ```text
//! fill a narrow band, which gives the score of some alignment
//! work out the band that holds every alignment as good as that
//! if the filled band covers it, stop; otherwise widen, and repeat
//! ```
//!
//! The last band holds all of the best alignments, so the one that is traced does not depend on
//! how the band was rounded to vectors.

use fearless_simd::{dispatch, prelude::*};

use super::band::{Band, Worth};
use super::rows::Rows;
use super::scoring::{Mode, Scoring};
use super::trace::{Alignment, End, History};
use super::width::Width;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// A poor first score overstates the band that is needed, so a band grows at most this many times.
const MAX_GROWTH: usize = 16;

/// All letters are of the scoring's alphabet, and the lengths within [`Scoring::max_total_len`].
pub fn score(scoring: &Scoring, a: &[u8], b: &[u8], checkpoint: &mut Checkpoint) -> Result<i32> {
    Ok(solve(scoring, a, b, false, checkpoint)?.score)
}

/// A best alignment of two sequences, which are as for [`score`].
pub fn align(
    scoring: &Scoring,
    a: &[u8],
    b: &[u8],
    checkpoint: &mut Checkpoint,
) -> Result<Alignment> {
    solve(scoring, a, b, true, checkpoint)
}

fn solve(
    scoring: &Scoring,
    a: &[u8],
    b: &[u8],
    traces: bool,
    checkpoint: &mut Checkpoint,
) -> Result<Alignment> {
    if a.is_empty() || b.is_empty() {
        return Alignment::without_pairs(scoring, a.len(), b.len());
    }
    let (a, b) = (scoring.encode(a)?, scoring.encode(b)?);
    let pair = Pair { scoring, a: &a, b: &b, worth: Worth::of(scoring, &a), traces };
    // The running maximum lifts a cell by up to a vector's length of `extend`.
    if pair.worth.total + 33 * scoring.largest < i16::CEILING
        && let Some(alignment) =
            dispatch!(simd::level(), simd => pair.solve::<_, i16>(simd, checkpoint))?
    {
        return Ok(alignment);
    }
    let alignment = dispatch!(simd::level(), simd => pair.solve::<_, i32>(simd, checkpoint))?;
    Ok(alignment.expect("32 bits hold every score"))
}

struct Pair<'a> {
    scoring: &'a Scoring,
    a: &'a [u8],
    b: &'a [u8],
    worth: Worth,
    traces: bool,
}

impl Pair<'_> {
    /// `None` if the score may have fallen through the floor of `W`.
    #[inline(always)]
    fn solve<S: Simd, W: Width>(
        &self,
        simd: S,
        checkpoint: &mut Checkpoint,
    ) -> Result<Option<Alignment>> {
        let mut rows = Rows::<S, W>::new(simd, self.scoring, self.a, self.b, &self.worth)?;
        let shorter = rows.band.shorter();
        let mut slack = (8 + shorter.isqrt() / 2).min(64);
        loop {
            let band = Band { slack: slack.min(shorter), ..rows.band };
            // A band of half the table saves too little to be worth a second try.
            rows.band = if 2 * band.width() > band.columns {
                Band { slack: shorter, ..band }
            } else {
                band
            };
            let mut history = if self.traces { Some(History::new(&rows)?) } else { None };
            let end = self.fill(&mut rows, history.as_mut(), checkpoint)?;
            if W::SATURATES && end.score <= W::FLOOR + self.worth.total + 33 * self.scoring.largest
            {
                return Ok(None);
            }
            let needed = rows.band.holding(end.score, self.scoring, &self.worth).slack;
            if needed <= rows.band.slack {
                return Ok(Some(match history {
                    Some(history) => {
                        history.trace(&mut rows, self.scoring, [self.a, self.b], end, checkpoint)?
                    }
                    None => Alignment { score: end.score, ..Alignment::default() },
                }));
            }
            slack = if needed <= MAX_GROWTH * slack { needed } else { MAX_GROWTH / 4 * slack };
        }
    }

    /// Fills the band, and finds where the best alignment within it ends.
    #[inline(always)]
    fn fill<S: Simd, W: Width>(
        &self,
        rows: &mut Rows<S, W>,
        mut history: Option<&mut History<S, W>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<End> {
        let (mode, last_row, last_column) = (self.scoring.mode, self.a.len(), self.b.len());
        let mut end = End { score: 0, row: 0, column: Some(0) };
        rows.start();
        for row in 1..=last_row {
            if let Some(history) = &mut history {
                history.before(row, rows);
            }
            let span = rows.span(row);
            checkpoint.spend(50 + 8 * span.len())?;
            let peak = rows.advance(row, span);
            let (score, column) = match mode {
                Mode::Local => (peak.reduce_max().into(), None),
                Mode::Semiglobal if rows.band.columns_in(row).1 == last_column => {
                    (rows.cell(last_column), Some(last_column))
                }
                _ => continue,
            };
            if score > end.score {
                end = End { score, row, column };
            }
        }
        let in_last_row = |column, score| End { score, row: last_row, column: Some(column) };
        match mode {
            Mode::Local => return Ok(end),
            Mode::Global => return Ok(in_last_row(last_column, rows.cell(last_column))),
            Mode::Infix => end = in_last_row(0, self.scoring.a_end(last_row)),
            Mode::Semiglobal => {}
        }
        for column in rows.band.columns_in(last_row).0..=last_column {
            if rows.cell(column) > end.score {
                end = in_last_row(column, rows.cell(column));
            }
        }
        Ok(end)
    }
}
