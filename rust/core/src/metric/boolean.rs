//! SciPy's dissimilarities between Boolean vectors, in which any value but 0 is true.
//!
//! Each is a ratio of the counts in the 2 × 2 table of a pair. Where that is 0 / 0, it is 0.

use fearless_simd::{f64x8, prelude::*};

use super::rows::{convert_rows, map_rows};
use super::weights::Weights;
use super::{Capabilities, Checked, Definition, Kind, Metric, Operands, OwnedPatterns, Pair};
use super::{Params, Patterns, Prepared, Purpose};
use crate::data::BitRows;
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::bits::{BitScan, Counts};
use crate::kernels::sparse::{self, Block, Measure, SparseScan};
use crate::kernels::vector::Summed;
use crate::runtime::{Checkpoint, Run};

pub const JACCARD: Definition = Definition {
    names: &["jaccard", "jacc", "ja", "j"],
    kind: Kind::Vectors,
    parameters: &["w", "packed"],
    learnt: &[],
    build: |params| build(params, |n| ratio(n.unequal(), n.both + n.unequal())),
};

pub const DICE: Definition = Definition {
    names: &["dice"],
    build: |params| build(params, |n| ratio(n.unequal(), 2.0 * n.both + n.unequal())),
    ..JACCARD
};

pub const ROGERS_TANIMOTO: Definition = Definition {
    names: &["rogerstanimoto"],
    build: |params| build(params, |n| 2.0 * n.unequal() / (n.total() + n.unequal())),
    ..JACCARD
};

pub const RUSSELL_RAO: Definition = Definition {
    names: &["russellrao"],
    build: |params| build(params, |n| (n.unequal() + n.neither) / n.total()),
    ..JACCARD
};

pub const SOKAL_SNEATH: Definition = Definition {
    names: &["sokalsneath"],
    build: |params| build(params, |n| ratio(2.0 * n.unequal(), n.both + 2.0 * n.unequal())),
    ..JACCARD
};

pub const YULE: Definition = Definition {
    names: &["yule"],
    build: |params| {
        build(params, |n| {
            let discord = n.only_query * n.only_target;
            ratio(2.0 * discord, n.both * n.neither + discord)
        })
    },
    ..JACCARD
};

#[inline(always)]
fn ratio(part: f64, whole: f64) -> f64 {
    if part == 0.0 { 0.0 } else { part / whole }
}

struct Boolean<F> {
    from_counts: F,
    weights: Weights,
}

fn build(
    params: &Params,
    from_counts: impl Fn(Counts) -> f64 + Send + Sync + 'static,
) -> Checked<Box<dyn Metric>> {
    params.flag("packed")?;
    let mut weights = Weights::new(params)?;
    // Only their proportions matter. Dividing by a power of two is exact, and keeps products finite.
    let scale = weights.0.iter().flatten().sum::<f64>().log2().floor().exp2();
    weights.0.iter_mut().flatten().for_each(|weight| *weight /= scale);
    Ok(Box::new(Boolean { from_counts, weights }))
}

impl<F: Fn(Counts) -> f64 + Send + Sync + 'static> Metric for Boolean<F> {
    fn capabilities(&self) -> Capabilities {
        let reads_sparse = self.weights.0.is_none();
        Capabilities { reads_bits: true, reads_sparse, lanes: 16, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, _: &mut Checkpoint) -> Result<f64> {
        let mut sums = [0.0; 4];
        for [w, x, y] in self.weights.terms(pair) {
            sums[2 * usize::from(x == 0.0) + usize::from(y == 0.0)] += w;
        }
        Ok(self.finish(sums))
    }

    fn check(&self, patterns: Patterns, name: &str) -> Checked<()> {
        self.weights.check(patterns, name)
    }

    /// Weights need the features one by one. Without them, they are counted as bits.
    fn transform(&self, patterns: Patterns, run: &Run) -> Result<Option<OwnedPatterns>> {
        match (patterns, &self.weights.0) {
            (Patterns::Bits(_), Some(_)) => map_rows(patterns, run, |_| ()),
            (Patterns::Vectors(matrix), None) => {
                let columns = matrix.columns;
                let bytes = convert_rows(patterns, columns.div_ceil(8), run, |row, into| {
                    for (byte, values) in into.iter_mut().zip(row.chunks(8)) {
                        let bits = (0..8).rev().zip(values);
                        *byte = bits.map(|(bit, &value)| u8::from(value != 0.0) << bit).sum();
                    }
                })?;
                Ok(Some(OwnedPatterns::Bits(BitRows { bytes, columns })))
            }
            _ => Ok(None),
        }
    }

    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        Ok(Box::new(match targets {
            Patterns::Sparse(targets) if purpose != Purpose::Paired => {
                sparse::invert(Measure::Counts(&self.from_counts), &targets, run)?
            }
            _ => Vec::new(),
        }))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        let (metric, queries) = (&self.from_counts, operands.queries);
        Ok(match operands.targets {
            Patterns::Bits(targets) => {
                Box::new(BitScan { metric, queries: queries.bits(), targets })
            }
            Patterns::Sparse(targets) => Box::new(SparseScan {
                measure: Measure::Counts(metric),
                queries: queries.sparse(),
                targets,
                blocks: operands.prepared::<Vec<Block>>(),
            }),
            _ => self.weights.scan(self, operands),
        })
    }
}

impl<F: Fn(Counts) -> f64 + Sync> Summed<4> for Boolean<F> {
    const CYCLES: f64 = 0.8;

    #[inline(always)]
    fn terms<S: Simd>(&self, x: f64x8<S>, y: f64x8<S>, _: usize) -> [f64x8<S>; 4] {
        let (zero, one) = (f64x8::splat(x.simd, 0.0), f64x8::splat(x.simd, 1.0));
        let (x, y) = (x.simd_eq(zero).select(zero, one), y.simd_eq(zero).select(zero, one));
        [x * y, x * (one - y), (one - x) * y, (one - x) * (one - y)]
    }

    #[inline(always)]
    fn finish(&self, [both, only_query, only_target, neither]: [f64; 4]) -> f64 {
        (self.from_counts)(Counts { both, only_query, only_target, neither })
    }
}
