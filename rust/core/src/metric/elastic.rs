//! What the elastic distances share: a band, the transforms of a series, and the kernels' scan.

use super::{
    Capabilities, Checked, Invalid, Mean, Metric, Operands, OwnedPatterns, Pair, Params, Patterns,
    Prepared, Purpose, Value,
};
use crate::error::Result;
use crate::kernels::elastic::{
    self, Band, Elastic, ElasticScan, FEATURES, Recurrence, Summary, normalize, read_series,
};
use crate::kernels::{Scan, blocks};
use crate::runtime::{Checkpoint, Run, memory};

/// The parameters of an elastic distance: its own, and those that all of them take.
macro_rules! parameters {
    ($($own:literal),*) => { &[$($own,)* "band", "band_fraction", "derivative", "normalize"] };
}
pub(super) use parameters;

/// A larger cost could overflow when it is multiplied by a length.
const LARGEST_COST: f64 = 1e280;
const SERIES_PER_TASK: usize = 256;

pub struct ElasticMetric {
    /// Makes the kernels for a band and a number of channels.
    compile: Box<dyn Fn(Band, usize) -> Elastic + Send + Sync>,
    band: Band,
    takes_derivative: bool,
    normalizes: bool,
}

impl ElasticMetric {
    /// The metric of a recurrence, with the shared parameters read from `params`.
    pub fn of(recurrence: impl Recurrence, params: &Params) -> Checked<Box<dyn Metric>> {
        Self::compiled_by(move |band, channels| Elastic::new(recurrence, band, channels), params)
    }

    pub fn compiled_by(
        compile: impl Fn(Band, usize) -> Elastic + Send + Sync + 'static,
        params: &Params,
    ) -> Checked<Box<dyn Metric>> {
        Ok(Box::new(Self {
            compile: Box::new(compile),
            band: band(params)?,
            takes_derivative: params.flag("derivative")?,
            normalizes: params.flag("normalize")?,
        }))
    }

    pub fn elastic(&self, channels: usize) -> Elastic {
        (self.compile)(self.band, channels)
    }

    /// How many steps the transform drops at each end of a series.
    pub fn dropped_steps(&self) -> usize {
        self.takes_derivative.into()
    }
}

/// A parameter that is a cost or a tolerance.
pub fn non_negative(params: &Params, name: &str, default: f64) -> Checked<f64> {
    match params.number(name)?.unwrap_or(default) {
        value if (0.0..=LARGEST_COST).contains(&value) => Ok(value.abs()),
        value => Err(Invalid::Value(format!(
            "{name} must be 0 or more, and at most {LARGEST_COST:e}, not {value:?}"
        ))),
    }
}

fn band(params: &Params) -> Checked<Band> {
    match (params.get("band"), params.number("band_fraction")?) {
        (Some(_), Some(_)) => Err(Invalid::Value("pass band or band_fraction, not both".into())),
        (None, Some(share)) if (0.0..=1.0).contains(&share) => Ok(Band::Fraction(share)),
        (None, Some(share)) => {
            Err(Invalid::Value(format!("band_fraction must lie in [0, 1], not {share}")))
        }
        (Some(&Value::Real(share)), None) if 0.0 < share && share < 1.0 => Err(Invalid::Type(
            format!("band must be an integer; for a share, pass band_fraction={share}"),
        )),
        (_, None) => Ok(params.integer("band", 0)?.map_or(Band::NONE, Band::Steps)),
    }
}

/// The slope at each inner step: the mean of the slope from the step before, and of that between
/// its two neighbours (Keogh and Pazzani, 2001).
fn differentiate(values: &[f64], channels: usize, slopes: &mut [f64]) {
    let steps = values.iter().zip(&values[channels..]).zip(&values[2 * channels..]);
    for (slope, ((before, now), after)) in slopes.iter_mut().zip(steps) {
        // Halved first, so that only a slope that is itself out of range can overflow.
        *slope =
            ((now / 2.0 - before / 2.0) + (after / 4.0 - before / 4.0)).clamp(f64::MIN, f64::MAX);
    }
}

impl Metric for ElasticMetric {
    fn capabilities(&self) -> Capabilities {
        // A barycentre lowers only squared DTW, and one of slopes would be no series.
        let has_mean = self.elastic(1).is_squared() && !self.takes_derivative;
        Capabilities { mean: has_mean.then_some(Mean::Barycenter), ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        let (limit, ([rows, columns], channels)) = (pair.limit, pair.series());
        elastic::Pair { rows, columns, elastic: &self.elastic(channels) }
            .distance(limit, checkpoint)
    }

    fn check(&self, patterns: Patterns, _: &str) -> Checked<()> {
        let series = patterns.series();
        match (0..series.count()).find(|&row| self.takes_derivative && series.len_of(row) < 3) {
            None => Ok(()),
            Some(row) => {
                let complaint = format!(
                    "has {} steps, but derivative=True needs at least 3",
                    series.len_of(row)
                );
                Err(Invalid::Row { row, complaint })
            }
        }
    }

    /// Normalises, and then takes the derivative.
    fn transform(&self, patterns: Patterns, run: &Run) -> Result<Option<OwnedPatterns>> {
        if !self.normalizes && !self.takes_derivative {
            return Ok(None);
        }
        let (series, channels, lost) =
            (patterns.series(), patterns.width(), 2 * self.dropped_steps());
        let offsets = memory::collect(
            series.offsets.iter().enumerate().map(|(row, at)| at - series.offsets[0] - row * lost),
        )?;
        let mut values = memory::filled(0.0, offsets[series.count()] * channels)?;
        let mut rest = &mut values[..];
        let tasks = blocks(0..series.count(), SERIES_PER_TASK).map(|rows| {
            let len = (offsets[rows.end] - offsets[rows.start]) * channels;
            (rows, rest.split_off_mut(..len).unwrap_or_default())
        });
        let threads = run.threads_for((2 * series.steps.rows * channels) as f64);
        run.each(threads, tasks.len(), tasks, |(rows, mut rest), checkpoint| {
            let (mut own, mut spare) = (Vec::new(), Vec::new());
            for row in rows {
                read_series(&series, row, &mut own)?;
                if self.normalizes {
                    memory::reserve(&mut spare, if channels > 1 { series.len_of(row) } else { 0 })?;
                    normalize(&mut own, channels, &mut spare);
                }
                let into = rest.split_off_mut(..own.len() - lost * channels).unwrap_or_default();
                if self.takes_derivative {
                    differentiate(&own, channels, into);
                } else {
                    into.copy_from_slice(&own);
                }
                checkpoint.spend(4 * own.len())?;
            }
            Ok(())
        })?;
        Ok(Some(OwnedPatterns::Series { values, channels, offsets }))
    }

    /// Summarises the targets of a search, by which it ranks them and rules many out.
    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        let series = targets.series();
        // A summary of shorter series would be larger than they are.
        if purpose != Purpose::Search || series.mean_len() <= FEATURES as f64 {
            return Ok(Box::new(()));
        }
        Ok(Box::new(elastic::summarize(&series, run)?))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(Box::new(ElasticScan {
            queries: operands.queries.series(),
            targets: operands.targets.series(),
            summaries: operands.prepared_if::<Vec<Summary>>().map(Vec::as_slice),
            elastic: self.elastic(operands.targets.width()),
        }))
    }
}
