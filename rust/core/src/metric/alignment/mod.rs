//! How far the alignment score of two sequences falls short of their scores with themselves.
//!
//! With s the score, the distance is (s(a, a) + s(b, b)) / 2 − s(a, b) or, normalised,
//! 1 − s(a, b) / √(s(a, a) · s(b, b)). Neither is let below 0.

mod scheme;

use std::ops::Range;

use super::{
    Capabilities, Checked, Definition, Invalid, Kind, Metric, Operands, Pair, Patterns, Prepared,
    Purpose,
};
use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::affine::{self, MAX_LANES, Scoring};
use crate::kernels::{Plan, Scan, Sink, Tile, blocks};
use crate::runtime::{Checkpoint, Run, memory};

pub const ALIGNMENT: Definition = Definition {
    names: &["alignment"],
    kind: Kind::Strings,
    parameters: &["mode", "matrix", "match", "mismatch", "gap_open", "gap_extend", "normalize"],
    // `sequences.scores` sets this, to run the drivers on the score itself.
    learnt: &["gives_scores"],
    build: |params| {
        let (scoring, scale) = scheme::scoring_of(params)?;
        let (normalize, gives_scores) = (params.flag("normalize")?, params.flag("gives_scores")?);
        Ok(Box::new(AlignmentMetric { scoring, scale, normalize, gives_scores }))
    },
};

/// The most targets that are sorted by length together.
const MAX_BLOCK: usize = 4096;
/// A few targets of this length gain more from a thread each than from sharing the lanes.
const MIN_LEN_ALONE: f64 = 1000.0;

pub struct AlignmentMetric {
    pub scoring: Scoring,
    /// How many of the scoring's units make 1.
    pub scale: f64,
    normalize: bool,
    gives_scores: bool,
}

/// The letters of a string that has passed `check`, or none if it is missing.
pub fn letters(strings: &Strings, row: usize) -> &[u8] {
    strings.stored(row).unwrap_or_default().0
}

impl AlignmentMetric {
    /// `own` holds the score of each of the two with itself.
    fn finish(&self, score: i32, own: impl FnOnce() -> [i32; 2]) -> f64 {
        if self.gives_scores {
            return f64::from(score) / self.scale;
        }
        let (score, [a, b]) = (f64::from(score), own().map(f64::from));
        match self.normalize {
            false => ((a + b) / 2.0 - score).max(0.0) / self.scale,
            true if a > 0.0 && b > 0.0 => (1.0 - score / (a * b).sqrt()).max(0.0),
            true => f64::from(score != a || score != b),
        }
    }

    fn own_scores(&self, strings: &Strings, run: &Run) -> Result<Vec<i32>> {
        let mut scores = memory::filled(0, if self.gives_scores { 0 } else { strings.count() })?;
        let threads = run.threads_for(100.0 * strings.mean_len() * scores.len() as f64);
        let tasks = blocks(0..scores.len(), 16).zip(scores.chunks_mut(16));
        run.each(threads, tasks.len(), tasks, |(rows, scores), checkpoint| {
            for (row, score) in rows.zip(scores) {
                *score = affine::score(
                    &self.scoring,
                    letters(strings, row),
                    letters(strings, row),
                    checkpoint,
                )?;
            }
            Ok(())
        })?;
        Ok(scores)
    }

    fn fault_of(&self, (bytes, symbols): (&[u8], &[Symbol])) -> Option<String> {
        let longest = self.scoring.max_total_len() / 2;
        if bytes.len() > longest {
            return Some(format!(
                "has {} letters, but scores of this size allow {longest}; scale them down, or align a part",
                bytes.len()
            ));
        }
        let is_foreign =
            |symbol: Symbol| !u8::try_from(symbol).is_ok_and(|letter| self.scoring.knows(letter));
        let (position, symbol) = match bytes.iter().position(|&letter| !self.scoring.knows(letter))
        {
            Some(position) => (position, bytes[position].into()),
            None => symbols.iter().copied().enumerate().find(|&(_, symbol)| is_foreign(symbol))?,
        };
        let shown = char::from_u32(symbol).map_or("a token".into(), |letter| format!("{letter:?}"));
        let known: String = (0..128)
            .filter(|&letter: &u8| !letter.is_ascii_lowercase() && self.scoring.knows(letter))
            .map(char::from)
            .collect();
        Some(format!(
            "has {shown} at position {position}, but only the letters {known} have scores; remove it, or pass a matrix that has it"
        ))
    }
}

impl Metric for AlignmentMetric {
    fn capabilities(&self) -> Capabilities {
        let complaint = "a symmetric score, but mode is \"infix\" or the matrix is not symmetric; compare in both directions";
        let asymmetry = (!self.scoring.is_symmetric()).then(|| complaint.into());
        Capabilities { asymmetry, lanes: 16 * MAX_LANES, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        let [a, b] = [0, 1].map(|side| letters(pair.sides[side].strings(), pair.rows[side]));
        let mut score = |a, b| affine::score(&self.scoring, a, b, checkpoint);
        let own = [score(a, a)?, score(b, b)?];
        Ok(self.finish(score(a, b)?, || own))
    }

    fn check(&self, patterns: Patterns, _: &str) -> Checked<()> {
        let strings = patterns.strings();
        let fault =
            |row| Some(Invalid::Row { row, complaint: self.fault_of(strings.stored(row)?)? });
        (0..strings.count()).find_map(fault).map_or(Ok(()), Err)
    }

    fn prepare(&self, targets: Patterns, _: Purpose, run: &Run) -> Result<Prepared> {
        Ok(Box::new(self.own_scores(targets.strings(), run)?))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, run: &Run) -> Result<Box<dyn Scan + 'a>> {
        let (queries, targets) = (operands.queries.strings(), operands.targets.strings());
        let (query_scores, target_scores) =
            (self.own_scores(queries, run)?, operands.prepared::<Vec<i32>>());
        Ok(Box::new(AlignmentScan { metric: self, queries, targets, query_scores, target_scores }))
    }

    fn integer_bound(&self, _: [usize; 2]) -> Option<f64> {
        (self.gives_scores && self.scale == 1.0).then_some(f64::from(1 << 29))
    }
}

struct AlignmentScan<'a> {
    metric: &'a AlignmentMetric,
    queries: &'a Strings,
    targets: &'a Strings,
    /// The score of each with itself.
    query_scores: Vec<i32>,
    target_scores: &'a [i32],
}

impl AlignmentScan<'_> {
    fn put(&self, query: usize, target: usize, score: i32, sink: &mut dyn Sink) -> Result<()> {
        if self.queries.len_of(query).is_none() || self.targets.len_of(target).is_none() {
            return Ok(());
        }
        let own = || [self.query_scores[query], self.target_scores[target]];
        sink.put_one(query, target, self.metric.finish(score, own))
    }
}

impl Scan for AlignmentScan<'_> {
    fn plan(&self) -> Plan {
        let (queries, targets) = (self.queries.count(), self.targets.count());
        // A large block wastes few lanes on padding, but there must be enough tiles to share out.
        let block = if targets < 8 && self.targets.mean_len() >= MIN_LEN_ALONE {
            1
        } else {
            (queries * targets / 16).clamp(1, MAX_BLOCK).next_multiple_of(MAX_LANES)
        };
        let pair_cycles = 100.0 + self.queries.mean_len() * self.targets.mean_len() / 10.0;
        Plan { queries, targets, block, chunk: 32, pair_cycles }
    }

    fn measure(&self, tile: Tile, sink: &mut dyn Sink, checkpoint: &mut Checkpoint) -> Result<()> {
        let queries: Vec<_> = tile.queries.clone().map(|row| letters(self.queries, row)).collect();
        let first = tile.targets.start.max(sink.first_wanted(tile.queries.start));
        for rows in blocks(first..tile.targets.end, 2 * MAX_BLOCK) {
            let targets: Vec<_> = rows.clone().map(|row| letters(self.targets, row)).collect();
            let mut put = |query, target, score| {
                self.put(tile.queries.start + query, rows.start + target, score, sink)
            };
            affine::score_all(&self.metric.scoring, &queries, &targets, &mut put, checkpoint)?;
        }
        Ok(())
    }

    fn paired(
        &self,
        mut rows: Range<usize>,
        sink: &mut dyn Sink,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        rows.try_for_each(|row| {
            let (a, b) = (letters(self.queries, row), letters(self.targets, row));
            self.put(row, row, affine::score(&self.metric.scoring, a, b, checkpoint)?, sink)
        })
    }
}
