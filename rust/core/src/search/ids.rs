//! The id rules of every index that can be changed.
//!
//! An id lies in [0, `NO_MATCH`) and belongs to one item. Unless the caller gives ids, they count
//! up from above the largest that the index has ever held, so a deleted id is not reused.

use super::{NO_MATCH, sort_in_steps};
pub use crate::error::IdError;
use crate::error::{Error, Result};
use crate::runtime::{Run, memory};

/// Checks the ids of new items, and returns what `next_id` is once they are in. Without `ids`, the
/// items take `next_id` and those after it. `first_held` finds one that the index already holds.
pub fn admit(
    ids: Option<&[i64]>,
    items: usize,
    next_id: i64,
    first_held: impl FnOnce(&[i64]) -> Result<Option<i64>>,
    run: &Run,
) -> Result<i64> {
    let Some(ids) = ids else {
        return next_id.checked_add(items as i64).ok_or(Error::Id(IdError::Exhausted));
    };
    if let Some(&id) = ids.iter().find(|id| !(0..NO_MATCH).contains(id)) {
        return Err(Error::Id(IdError::OutOfRange(id)));
    }
    require_one_each(ids, items, run)?;
    match first_held(ids)? {
        Some(id) => Err(Error::Id(IdError::Taken(id))),
        None => Ok(ids.iter().max().map_or(0, |largest| largest + 1).max(next_id)),
    }
}

/// Checks the ids of items to replace or delete. `first_absent` is one that the index lacks.
pub fn require_held(ids: &[i64], items: usize, first_absent: Option<i64>, run: &Run) -> Result<()> {
    match first_absent {
        Some(id) => Err(Error::Id(IdError::Unknown(id))),
        None => require_one_each(ids, items, run),
    }
}

fn require_one_each(ids: &[i64], items: usize, run: &Run) -> Result<()> {
    if ids.len() != items {
        return Err(Error::Id(IdError::Count { ids: ids.len(), items }));
    }
    if ids.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut sorted = memory::collect(ids.iter().copied())?;
    run.alone(|checkpoint| sort_in_steps(&mut sorted, checkpoint))?;
    let repeated = sorted.windows(2).find(|pair| pair[0] == pair[1]);
    repeated.map_or(Ok(()), |pair| Err(Error::Id(IdError::Repeated(pair[0]))))
}
