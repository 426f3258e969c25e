//! A search among a few rows of a collection, at a cost that follows their number alone.

use super::nearest::{NO_MATCH, nearest};
use crate::data::{OwnedPatterns, Patterns, Strings, Values};
use crate::error::Result;
use crate::metric::{Binding, Metric, Purpose};
use crate::runtime::{Run, memory};

/// A copy of some dense vectors, strings or series. `None` for any other form.
pub fn take_rows(patterns: Patterns, rows: &[usize]) -> Result<Option<OwnedPatterns>> {
    Ok(Some(match patterns {
        Patterns::Vectors(matrix) => {
            let columns = matrix.columns;
            let spans = rows.iter().map(|row| (row * columns, columns));
            OwnedPatterns::Vectors { values: joined(matrix.values, spans)?, columns }
        }
        Patterns::Series(series) => {
            let channels = series.steps.columns;
            let span =
                |&row: &usize| (series.offsets[row] * channels, series.len_of(row) * channels);
            let mut offsets = vec![0];
            rows.iter()
                .for_each(|&row| offsets.push(offsets[offsets.len() - 1] + series.len_of(row)));
            let values = joined(series.steps.values, rows.iter().map(span))?;
            OwnedPatterns::Series { values, channels, offsets }
        }
        Patterns::Strings(strings) => {
            memory::require(
                rows.iter().map(|&row| 32 + 8 * strings.len_of(row).unwrap_or(0)).sum(),
            )?;
            let mut taken = Strings::default();
            rows.iter().for_each(|&row| taken.push_from(strings, row));
            OwnedPatterns::Strings(taken)
        }
        Patterns::Sparse(_) | Patterns::Bits(_) => return Ok(None),
    }))
}

/// Runs of values, each given by its start and its length, end to end.
fn joined(all: Values, spans: impl Iterator<Item = (usize, usize)> + Clone) -> Result<Vec<f64>> {
    let mut values = memory::with_capacity(spans.clone().map(|(_, len)| len).sum())?;
    for (start, len) in spans {
        match all {
            Values::F32(all) => values.extend(all[start..][..len].iter().map(|&x| f64::from(x))),
            Values::F64(all) => values.extend_from_slice(&all[start..][..len]),
        }
    }
    Ok(values)
}

/// Like [`nearest`] for one query, among targets that have not been prepared and that go by
/// ascending ids. `distances` and `ids` have a place for each neighbour.
pub fn nearest_among(
    metric: &dyn Metric,
    query: Patterns,
    (targets, target_ids): (Patterns, &[usize]),
    cutoff: f64,
    (distances, ids): (&mut [f64], &mut [i64]),
    run: &Run,
) -> Result<()> {
    Binding::new(metric, targets, Purpose::SmallMatrix, run)?.drive(
        metric,
        Some(query),
        targets,
        run,
        |scan| nearest(scan, ids.len(), cutoff, distances, ids, run),
    )?;
    for id in ids.iter_mut().take_while(|id| **id != NO_MATCH) {
        *id = target_ids[*id as usize] as i64;
    }
    Ok(())
}
