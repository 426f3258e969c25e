//! The mistakes of leave-one-out 1-NN at every band, from searches at a few.
//!
//! Idea: no distance rises as the band widens. So between two bands, a series can be the nearest
//! only if its distance at the wider is within the least distance at the narrower. If all those
//! rivals agree on whether the query is right, every band between is settled; otherwise the range
//! is halved, and only they are measured again.
//! Source: Tan and others (2018) for reusing a wider band's distances as bounds.
//! Cost: about two pruned searches at the widest band, and memory for one row of distances.

use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::kernels::Sink;
use crate::kernels::elastic::{Band, ElasticScan};
use crate::runtime::memory::{self, SetAside};
use crate::runtime::{Checkpoint, Run};
use crate::search::Match;

/// A trial lists the other series a few times: as ids, as prospects and as matches.
const BYTES_PER_RIVAL: usize = 128;

/// For each band up to `widest`, how many series have a nearest neighbour of another label. The
/// queries of `scan` are its targets, of which there are at least two, and its band is not read.
pub fn band_mistakes(
    scan: &ElasticScan,
    labels: &[i64],
    widest: usize,
    run: &Run,
) -> Result<Vec<i64>> {
    let totals = Mutex::new(memory::filled(0, widest + 1)?);
    let threads = run.threads_for((labels.len() as f64).powi(2) * scan.pair_cycles());
    let _lists = SetAside::new(threads * labels.len() * BYTES_PER_RIVAL)?;
    run.each(threads, labels.len(), 0..labels.len(), |query, checkpoint| {
        let mut trial = Trial { scan, labels, query, is_wrong: memory::filled(false, widest + 1)? };
        trial.try_all(widest, checkpoint)?;
        let mut totals = totals.lock().map_err(|_| Error::Stopped)?;
        totals
            .iter_mut()
            .zip(trial.is_wrong)
            .for_each(|(total, is_wrong)| *total += i64::from(is_wrong));
        Ok(())
    })?;
    totals.into_inner().map_err(|_| Error::Stopped)
}

/// One series, left out.
struct Trial<'a> {
    scan: &'a ElasticScan<'a>,
    labels: &'a [i64],
    query: usize,
    is_wrong: Vec<bool>,
}

impl Trial<'_> {
    fn try_all(&mut self, widest: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let others: Vec<_> = (0..self.labels.len()).filter(|&id| id != self.query).collect();
        let mut narrow = (0, self.search(0, others.clone(), f64::INFINITY, checkpoint)?[0]);
        while narrow.0 < widest {
            // Distances change most among narrow bands, where searches are also cheapest.
            let band = widest.min(4 * narrow.0 + 3);
            let rivals = self.search(band, others.clone(), narrow.1.distance, checkpoint)?;
            self.bisect(narrow, band, &rivals, checkpoint)?;
            narrow = (band, rivals[0]);
        }
        Ok(())
    }

    /// Settles the bands between a narrow one, whose nearest series is given, and a wide one.
    /// `rivals` are in order of their distances at the wide one.
    fn bisect(
        &mut self,
        (narrow, nearest): (usize, Match),
        wide: usize,
        rivals: &[Match],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let rivals = &rivals[..rivals.partition_point(|rival| *rival <= nearest)];
        let verdict = self.misleads(nearest);
        if wide - narrow < 2 || rivals.iter().all(|&rival| self.misleads(rival) == verdict) {
            self.is_wrong[narrow..wide].fill(verdict);
            return Ok(());
        }
        let middle = narrow.midpoint(wide);
        let ids = rivals.iter().map(|rival| rival.id).collect();
        let closer = self.search(middle, ids, nearest.distance, checkpoint)?;
        self.bisect((narrow, nearest), middle, &closer, checkpoint)?;
        self.bisect((middle, closer[0]), wide, rivals, checkpoint)
    }

    fn misleads(&self, neighbor: Match) -> bool {
        self.labels[neighbor.id] != self.labels[self.query]
    }

    /// Settles one band. Returns the series within `limit`, or at least the nearest at band 0.
    fn search(
        &mut self,
        band: usize,
        ids: Vec<usize>,
        limit: f64,
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<Match>> {
        let mut scan = self.scan.clone();
        scan.elastic.band = Band::Steps(band);
        let mut found = Found { matches: Vec::new(), limit, wants_only_nearest: band == 0 };
        let query = self.query;
        scan.search(query..query + 1, ids, &mut found, checkpoint)?;
        found.matches.sort_unstable();
        let nearest = *found.matches.first().ok_or(Error::Stopped)?;
        if nearest.distance == f64::INFINITY {
            return Err(Error::Overflow { query, target: nearest.id });
        }
        self.is_wrong[band] = self.misleads(nearest);
        Ok(found.matches)
    }
}

struct Found {
    matches: Vec<Match>,
    limit: f64,
    wants_only_nearest: bool,
}

impl Sink for Found {
    fn limit(&self, _: usize) -> f64 {
        self.limit
    }

    fn keeps(&self) -> Option<usize> {
        Some(if self.wants_only_nearest { 1 } else { usize::MAX })
    }

    fn put_one(&mut self, _: usize, id: usize, distance: f64) -> Result<()> {
        self.matches.push(Match { distance, id });
        if self.wants_only_nearest {
            self.limit = distance;
        }
        Ok(())
    }
}
