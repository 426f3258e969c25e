//! TF-IDF distance: 1 minus the cosine of two strings' character trigrams, each weighted by its
//! rarity. The rarities are learnt, as the number of rows that hold each trigram.

use std::ops::Range;

use super::{
    Capabilities, Checked, Definition, Invalid, Kind, Learner, Metric, Operands, Pair, Params,
    Patterns, Prepared, Purpose,
};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::fold::holds_tokens;
use crate::kernels::tfidf::{Inverted, MAX_TARGETS, TfidfScan, Trigram, Weights, count_rows};
use crate::runtime::{Checkpoint, Run, memory};

pub const TFIDF: Definition = Definition {
    names: &["tfidf"],
    kind: Kind::Strings,
    parameters: &[],
    learnt: &["trigrams", "counts", "rows"],
    build: |params| {
        let Frequencies { counts, rows } = Frequencies::read(params)?;
        let weights = Weights::new(counts.into_iter(), rows);
        Ok(Box::new(Tfidf { weights, is_learnt: params.get("rows").is_some() }))
    },
};

struct Tfidf {
    weights: Weights,
    is_learnt: bool,
}

/// How many rows there are, and how many hold each trigram.
struct Frequencies {
    counts: Vec<(Trigram, usize)>,
    rows: usize,
}

impl Frequencies {
    fn read(params: &Params) -> Checked<Self> {
        let trigrams = params.integers("trigrams")?.unwrap_or_default();
        let counts = params.integers("counts")?.unwrap_or_default();
        let rows = params.integer("rows", 0)?.unwrap_or(0);
        if trigrams.len() != counts.len() || counts.iter().any(|&count| count as usize > rows) {
            return Err(Invalid::Value("the counts of trigrams are damaged".into()));
        }
        let pairs = trigrams.iter().zip(counts);
        Ok(Self {
            counts: pairs.map(|(&trigram, &count)| (trigram as Trigram, count as usize)).collect(),
            rows,
        })
    }

    /// Each trigram once, in order, so that the same rows give the same file however they were cut.
    fn written(mut self) -> Params {
        self.counts.sort();
        let total = |equal: &[(Trigram, usize)]| {
            (equal[0].0 as i64, equal.iter().map(|&(_, count)| count as i64).sum::<i64>())
        };
        let (trigrams, counts): (Vec<_>, Vec<_>) =
            self.counts.chunk_by(|a, b| a.0 == b.0).map(total).unzip();
        Params::default().with("trigrams", trigrams).with("counts", counts).with("rows", self.rows)
    }
}

/// Refuses sequences of tokens, which have no words.
pub(super) fn require_text(patterns: Patterns) -> Checked<()> {
    let strings = patterns.strings();
    let is_tokens = |&row: &usize| strings.stored(row).is_some_and(|(_, wide)| holds_tokens(wide));
    let complaint = "is a sequence of tokens, but this metric splits text into words; join the tokens with spaces";
    (0..strings.count())
        .find(is_tokens)
        .map_or(Ok(()), |row| Err(Invalid::Row { row, complaint: complaint.into() }))
}

impl Metric for Tfidf {
    fn capabilities(&self) -> Capabilities {
        Capabilities { is_normalized: true, lanes: 64, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        self.weights.distance(pair.strings(), checkpoint)
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        if patterns.count() > MAX_TARGETS {
            return Err(Invalid::Value(format!(
                "{name} has more than {MAX_TARGETS} rows, the limit of tfidf"
            )));
        }
        require_text(patterns)
    }

    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        Ok(match purpose {
            Purpose::Paired => Box::new(()),
            _ => Box::new(Inverted::new(targets.strings(), &self.weights, run)?),
        })
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        let (queries, targets) = (operands.queries.strings(), operands.targets.strings());
        Ok(match operands.prepared_if() {
            Some(index) => Box::new(TfidfScan { weights: &self.weights, queries, targets, index }),
            None => self.pair_by_pair(operands.queries, operands.targets),
        })
    }

    fn learner(&self) -> Option<&dyn Learner> {
        (!self.is_learnt).then_some(self)
    }
}

impl Learner for Tfidf {
    fn summarise(&self, patterns: Patterns, rows: Range<usize>, run: &Run) -> Result<Params> {
        let counted = count_rows(patterns.strings(), rows.clone(), run)?;
        // The copies that lead to the table of weights, and the table.
        memory::require(128 * counted.trigrams.len())?;
        let counts = counted.trigrams.into_iter().zip(counted.counts).collect();
        Ok(Frequencies { counts, rows: rows.filter(|&row| !patterns.is_missing(row)).count() }
            .written())
    }

    fn merge(&self, first: Params, second: Params) -> Checked<Params> {
        let (mut all, more) = (Frequencies::read(&first)?, Frequencies::read(&second)?);
        all.counts.extend(more.counts);
        all.rows += more.rows;
        Ok(all.written())
    }

    fn learn(&self, summary: Params, _: &str, _: &Run) -> Checked<Params> {
        Ok(Frequencies::read(&summary)?.written())
    }
}
