//! Dynamic time warping: the least total cost along a path that aligns two series.

use super::{
    Capabilities, Checked, Definition, Invalid, Kind, Mean, Metric, Operands, Pair, Params,
    Patterns, Prepared, Purpose, Value,
};
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::elastic::{self, Band, Cost, FEATURES, Summary, Warping};
use crate::runtime::{Checkpoint, Run, memory};

pub const DTW: Definition = Definition {
    names: &["dtw"],
    kind: Kind::Series,
    parameters: &["band", "band_fraction", "cost"],
    learnt: &[],
    build: |params| {
        let cost = match params.choice("cost", &["squared", "absolute"])? {
            Some("absolute") => Cost::Absolute,
            _ => Cost::Squared,
        };
        Ok(Box::new(Dtw(Warping { band: band(params)?, cost })))
    },
};

pub struct Dtw(pub Warping);

/// The band that `band` or `band_fraction` gives.
pub fn band(params: &Params) -> Checked<Band> {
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

impl Metric for Dtw {
    fn capabilities(&self) -> Capabilities {
        // Under the absolute cost, a barycentre would not lower the distances that are measured.
        let mean = (self.0.cost == Cost::Squared).then_some(Mean::Barycenter);
        Capabilities { mean, ..Capabilities::SYMMETRIC }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        let (limit, ([rows, columns], channels)) = (pair.limit, pair.series());
        elastic::Pair { rows, columns, channels, warping: self.0 }.distance(limit, checkpoint)
    }

    /// Summarises the targets of a search, by which it rules most of them out.
    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        let series = targets.series();
        // A summary of shorter series would be larger than they are.
        if purpose != Purpose::Search || series.mean_len() <= FEATURES as f64 {
            return Ok(Box::new(()));
        }
        let mut summaries: Vec<Summary> =
            memory::filled([0.0; FEATURES], series.count() * targets.width())?;
        elastic::summarize(&series, &mut summaries, run)?;
        Ok(Box::new(summaries))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        Ok(Box::new(elastic::Dtw {
            queries: operands.queries.series(),
            targets: operands.targets.series(),
            summaries: operands.prepared_if::<Vec<Summary>>().map(Vec::as_slice),
            warping: self.0,
        }))
    }
}
