//! Stands between the lanes, which work in sums of squares, and a sink, which takes distances.

use fearless_simd::dispatch;

use super::Dtw;
use super::warping::Cost;
use crate::error::Result;
use crate::kernels::{SMALLEST_SAFE_SUM, Segment, Sink};
use crate::runtime::simd;

pub struct Roots<'a> {
    dtw: &'a Dtw<'a>,
    sink: &'a mut dyn Sink,
    roots: Vec<f64>,
    values: [Vec<f64>; 2],
    /// The pairs whose sums left the range of `f64`, and which must be measured again.
    pub out_of_range: Vec<(usize, usize)>,
}

impl<'a> Roots<'a> {
    pub fn new(dtw: &'a Dtw<'a>, sink: &'a mut dyn Sink) -> Self {
        Self { dtw, sink, roots: Vec::new(), values: Default::default(), out_of_range: Vec::new() }
    }
}

impl Sink for Roots<'_> {
    fn limit(&self, query: usize) -> f64 {
        Cost::Squared.sum_limit(self.sink.limit(query))
    }

    fn keeps(&self) -> Option<usize> {
        self.sink.keeps()
    }

    fn first_wanted(&self, query: usize) -> usize {
        self.sink.first_wanted(query)
    }

    fn put(&mut self, query: usize, first_target: usize, sums: Segment) -> Result<()> {
        let Segment::Real(sums) = sums else { unreachable!("a grid reports real numbers") };
        let largest = if self.limit(query) == f64::INFINITY { f64::MAX } else { f64::INFINITY };
        let is_ordinary = |sum: f64| (SMALLEST_SAFE_SUM <= sum) & (sum <= largest);
        let roots = &mut self.roots;
        let are_ordinary = dispatch!(simd::level(), _ => {
            // An overflow is capped here, and replaced below.
            roots.resize(sums.len(), 0.0);
            for (root, &sum) in roots.as_mut_slice().iter_mut().zip(sums) {
                *root = if sum < largest { sum } else { largest }.sqrt();
            }
            sums.iter().fold(true, |all, &sum| all & is_ordinary(sum))
        });
        self.sink.put(query, first_target, Segment::Real(roots))?;
        if are_ordinary {
            return Ok(());
        }
        let mut others = (first_target..).zip(sums).filter(|(_, sum)| !is_ordinary(**sum));
        others.try_for_each(|(target, &sum)| self.put_one(query, target, sum))
    }

    fn put_one(&mut self, query: usize, target: usize, sum: f64) -> Result<()> {
        if !(SMALLEST_SAFE_SUM..f64::INFINITY).contains(&sum) {
            let limit = self.limit(query);
            if self.dtw.pair(query, target, &mut self.values).rescaling(sum, limit).is_some() {
                self.out_of_range.push((query, target));
                return Ok(());
            }
        }
        self.sink.put_one(query, target, sum.sqrt())
    }
}
