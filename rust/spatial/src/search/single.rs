//! The neighbours of one query, with none of the set-up that a batch needs.

use std::cell::Cell;

use patternkit_core::data::Matrix;
use patternkit_core::runtime::Run;
use patternkit_core::search::{Allowed, Scope};

use super::batch::{Output, shared};
use super::nearest::Finder;
use crate::error::Result;
use crate::geometry::Probe;
use crate::index::Index;
use crate::tree::FANOUT;

thread_local! {
    /// Allocating its lists afresh would take a fifth of a call.
    static SPARE: Cell<Finder> = Cell::default();
}

impl Index {
    /// Like `nearest`, for one row and as many neighbours as there are `ids`. Any `allowed` ids may
    /// repeat.
    pub fn nearest_one(
        &self,
        query: &Matrix,
        radius: f64,
        allowed: Option<&[i64]>,
        distances: &mut [f64],
        ids: &mut [i64],
        run: &Run,
    ) -> Result<()> {
        let (k, scope) = (ids.len(), Scope::from(radius));
        self.geometry.require_suited(query)?;
        let output = Output { distances: shared(distances), ids: shared(ids), k };
        let mut probe = Probe::new(&self.geometry);
        probe.aim(&self.geometry, query, 0);
        Ok(run.alone(|checkpoint| {
            if let Some(ids) = allowed {
                if !self.is_quicker_to_measure(ids.len()) {
                    let allowed = Allowed::Ids(ids.iter().copied().collect());
                    let scope = Scope { allowed: Some(&allowed), ..scope };
                    // If the ids lie far away, the search stops once it has cost what measuring does.
                    let (mut finder, max_pages) = (Finder::default(), ids.len() / FANOUT + 1);
                    finder.max_pages = Some(max_pages);
                    output.fill(0, finder.find(self, &mut probe, k, scope, checkpoint)?)?;
                    if finder.pages_opened < max_pages {
                        return Ok(());
                    }
                }
                return output.fill(0, &self.measure_each(&mut probe, ids, k, radius, checkpoint)?);
            }
            let mut finder = SPARE.take();
            finder.pages_opened = 0;
            output.fill(0, finder.find(self, &mut probe, k, scope, checkpoint)?)?;
            if finder.is_small() {
                SPARE.set(finder);
            }
            Ok(())
        })?)
    }
}
