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

use super::band::{Band, Goal, Worth};
use super::history::{History, Replay};
use super::rows::Rows;
use super::scoring::{Mode, Scoring};
use super::trace::{Alignment, Ending, trace};
use super::width::Width;
use crate::error::Result;
use crate::runtime::{Checkpoint, simd};

/// A poor first score overstates the band that is needed, so a band grows at most this many times.
const MAX_GROWTH: usize = 16;
const ROWS_PER_NARROWING: usize = 256;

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
        let (a_len, b_len) = (self.a.len(), self.b.len());
        let (mut slack, mut known) = ((8 + a_len.min(b_len).isqrt() / 2).min(64), None);
        loop {
            let band = Band::trial(a_len, b_len, slack);
            rows.band = band;
            let mut history = if self.traces { Some(History::new(&rows)?) } else { None };
            let end = self.fill(&mut rows, history.as_mut(), known, checkpoint)?;
            if W::SATURATES && end.score <= W::FLOOR + self.worth.total + 33 * self.scoring.largest
            {
                return Ok(None);
            }
            let needed = band.slack_for(end.score, self.scoring, &self.worth);
            if band.covers(Band::new(a_len, b_len, needed)) {
                let Some(history) = history else {
                    return Ok(Some(Alignment { score: end.score, ..Alignment::default() }));
                };
                let mut table = Replay { history, rows, checkpoint };
                return trace(&mut table, self.scoring, [self.a, self.b], end).map(Some);
            }
            slack = if needed <= MAX_GROWTH * slack { needed } else { MAX_GROWTH / 4 * slack };
            known = Some(end).filter(|_| self.scoring.mode == Mode::Global);
        }
    }

    /// Fills the band, and finds where the best alignment within it ends. If a global alignment is
    /// `known`, the band narrows on the way to the paths that can still match it.
    #[inline(always)]
    fn fill<S: Simd, W: Width>(
        &self,
        rows: &mut Rows<S, W>,
        mut history: Option<&mut History<S, W>>,
        known: Option<Goal>,
        checkpoint: &mut Checkpoint,
    ) -> Result<Goal> {
        let known = known.filter(|_| history.as_ref().is_none_or(|history| !history.is_whole));
        let (mut ending, mut gain) = (Ending::new(self.scoring.mode, rows.band), self.worth.total);
        rows.start();
        for row in 0..=self.a.len() {
            if row > 0 {
                checkpoint.spend(50 + rows.band.width() / 2)?;
                let peak = rows.advance(row);
                ending.offer(
                    row,
                    #[inline(always)]
                    || peak.reduce_max().into(),
                    |column| rows.cell(column),
                );
            }
            if let Some(goal) = known
                && row > 0
                && row.is_multiple_of(ROWS_PER_NARROWING)
            {
                gain -= self.scoring.gain_of(&self.a[row - ROWS_PER_NARROWING..row]);
                rows.narrow(row, goal, gain);
            }
            if let Some(history) = &mut history {
                history.record(row, rows);
            }
        }
        Ok(ending.finish(self.scoring, |column| rows.cell(column)))
    }
}
