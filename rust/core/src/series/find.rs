//! Finds the windows of a long series that are nearest to a query, a piece of the series at a time.
//!
//! Idea: `screen` bounds every window of a piece and guesses at its distance. The best guesses are
//! measured first, which brings the limit near its final value. The windows whose bounds are still
//! within it then go through the cascade in order, so that like ones share the lanes.
//! Source: Rakthanmanon and others (2012), with other bounds.
//! Cost: about 10 cycles for a window, and the cascade for those that survive; memory for one piece.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::flat::FlatWindows;
use super::screen::{Screen, Screened};
use super::select::Selection;
use crate::data::Matrix;
use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::elastic::{
    BOUND_BYTES_PER_VALUE, Candidates, Cascade, Elastic, MARGIN, Pair, gap_cost, normalize,
};
use crate::runtime::{Checkpoint, Run, memory, simd};
use crate::search::Match;

/// The windows that are screened together, which keeps their statistics in the cache.
const SCREENED: usize = 1 << 12;
/// The windows that a thread claims at a time for the cascade.
const CLAIMED: usize = 1 << 10;

pub struct Finder {
    query: Vec<f64>,
    elastic: Elastic,
    screen: Screen,
    k: usize,
    selection: Mutex<Selection>,
    /// The bits of the selection's limit, to be read without its lock.
    limit: AtomicU64,
    /// How many windows the earlier pieces held.
    passed: usize,
    /// For each window of the piece: a lower bound, or NaN if it needs no measuring.
    bounds: Vec<f32>,
}

impl Finder {
    /// Looks for up to `k` windows within `radius` under DTW. With `usize::MAX`, for all of them.
    pub fn new(
        query: &Matrix,
        elastic: Elastic,
        normalizes: bool,
        (k, radius): (usize, f64),
    ) -> Result<Self> {
        let (len, channels) = (query.rows, query.columns);
        memory::require(2 * len * channels * size_of::<f64>())?;
        let mut cascade = Cascade::new(&elastic);
        query.read(0..len, &mut cascade.query);
        if normalizes {
            normalize(&mut cascade.query, channels, &mut Vec::new());
        }
        let outlines = cascade.expect(len..=len)?;
        Ok(Self {
            query: std::mem::take(&mut cascade.query),
            screen: Screen { outlines, len, cost: gap_cost(&elastic), normalizes },
            elastic,
            k,
            selection: Mutex::new(Selection::new(len, k, radius)),
            limit: radius.to_bits().into(),
            passed: 0,
            bounds: Vec::new(),
        })
    }

    /// Takes the next windows. Each piece repeats all but one step of the last window before it.
    pub fn feed(&mut self, piece: &Matrix, run: &Run) -> Result<()> {
        let windows = (piece.rows + 1).saturating_sub(self.screen.len);
        let mut scouts = self.screen_piece(piece, windows, run)?;
        let wanted =
            if self.k == usize::MAX { 0 } else { self.k.saturating_mul(8).saturating_add(32) };
        if wanted < scouts.len() {
            scouts.select_nth_unstable(wanted);
            scouts.truncate(wanted);
        }
        scouts.sort_unstable();
        let window_cycles = (self.query.len() * self.screen.len.min(64)) as f64 / 8.0;
        let threads = run.threads_for(scouts.len() as f64 * window_cycles);
        let claims = scouts.iter().map(|scout| scout.id..scout.id + 1);
        self.measure(piece, claims, threads, run)?;
        scouts.iter().for_each(|scout| self.bounds[scout.id] = f32::NAN);
        let threads = run.threads_for(windows as f64 * window_cycles / 16.0);
        self.measure(piece, blocks(0..windows, CLAIMED), threads, run)?;

        self.passed += windows;
        let selection = self.selection.get_mut().map_err(|_| Error::Stopped)?;
        selection.settle(self.passed);
        self.limit = selection.limit().to_bits().into();
        Ok(())
    }

    /// The start and distance of each window found, best first.
    pub fn finish(self) -> Result<Vec<Match>> {
        let found = self.selection.into_inner().map_err(|_| Error::Stopped)?.finish();
        match found.last().filter(|last| last.distance == f64::INFINITY) {
            Some(last) => Err(Error::Overflow { query: 0, target: last.id }),
            None => Ok(found),
        }
    }

    /// Sets the bounds, and returns the best guess in each stretch of about the query's length.
    fn screen_piece(&mut self, piece: &Matrix, windows: usize, run: &Run) -> Result<Vec<Match>> {
        self.bounds.clear();
        memory::reserve(&mut self.bounds, windows)?;
        self.bounds.resize(windows, 0.0);
        let room = self.screen.cost.sum_limit(f64::from_bits(*self.limit.get_mut())) * MARGIN;
        let (size, stretch) = (SCREENED.max(2 * self.screen.len), self.screen.len.max(32));
        let (scouts, spares) = (Mutex::new(Vec::new()), Mutex::new(Vec::<Screened>::new()));
        let tasks = blocks(0..windows, size).zip(self.bounds.chunks_mut(size));
        let threads = run.threads_for((10 * windows * piece.columns) as f64);
        // Each thread screens in about eight buffers, besides its copy of the steps.
        let values = (size.min(windows) + 2 * self.screen.len) * (8 + piece.columns);
        memory::require(threads.min(tasks.len()) * values * size_of::<f64>())?;
        run.each(threads, tasks.len(), tasks, |(starts, bounds), _| {
            let mut screened = spares.lock().map_err(|_| Error::Stopped)?.pop().unwrap_or_default();
            self.screen.apply(piece, starts.clone(), room, &mut screened);
            let mut best = Vec::new();
            dispatch!(simd::level(), _ => {
                for (bound, &wide) in bounds.iter_mut().zip(screened.bounds.as_flattened()) {
                    *bound = round_down(wide);
                }
                let stretches = screened.guesses.as_flattened()[..starts.len()].chunks(stretch);
                for (first, guesses) in starts.step_by(stretch).zip(stretches) {
                    // The bits of a guess are in its order, NaN last, and vectorise as integers.
                    let least = guesses.iter().fold(u64::MAX, |least, guess| least.min(guess.to_bits()));
                    if least >= f64::INFINITY.to_bits() {
                        continue;
                    }
                    let place = guesses.iter().take_while(|guess| guess.to_bits() != least).count();
                    best.push(Match { distance: guesses[place], id: first + place });
                }
            });
            scouts.lock().map_err(|_| Error::Stopped)?.extend(best);
            spares.lock().map_err(|_| Error::Stopped)?.push(screened);
            Ok(())
        })?;
        scouts.into_inner().map_err(|_| Error::Stopped)
    }

    /// Measures those of the claimed windows whose bounds are within the limit.
    fn measure(
        &self,
        piece: &Matrix,
        claims: impl Iterator<Item = Range<usize>> + Send,
        threads: usize,
        run: &Run,
    ) -> Result<()> {
        // Threads ask for the memory of their bounds at once, so the sum is checked first.
        memory::require(threads * BOUND_BYTES_PER_VALUE * self.query.len())?;
        let claims = Mutex::new(claims);
        run.each(threads, threads, 0..threads, |_, checkpoint| {
            let claims = std::iter::from_fn(|| claims.lock().ok()?.next());
            self.measure_claims(piece, claims, checkpoint)
        })
    }

    fn measure_claims(
        &self,
        piece: &Matrix,
        claims: impl Iterator<Item = Range<usize>>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let mut cascade = Cascade::new(&self.elastic);
        cascade.query = memory::collect(self.query.iter().copied())?;
        cascade.expect(self.screen.len..=self.screen.len)?;
        let mut windows =
            Windows { finder: self, piece, spare: Vec::new(), flat: FlatWindows::default() };
        for starts in claims.flat_map(|claim| blocks(claim, 64)) {
            let mut room = cascade.room(&windows, self.screen.len);
            // Most runs hold no survivor, which one vector test shows.
            let narrow_room = (room as f32).next_up();
            if !self.bounds[starts.clone()]
                .iter()
                .fold(false, |any, &bound| any | (bound <= narrow_room))
            {
                continue;
            }
            checkpoint.spend(20 * starts.len() * piece.columns)?;
            for start in starts {
                if f64::from(self.bounds[start]) <= room {
                    if windows.flat.is_flat(piece, start..start + self.screen.len) {
                        windows.offer_flat(start, checkpoint)?;
                        continue;
                    }
                    cascade.offer(start, &mut windows, checkpoint)?;
                    room = cascade.room(&windows, self.screen.len);
                }
            }
        }
        cascade.flush(&mut windows, checkpoint)
    }
}

/// A float32 that is no greater, or NaN for NaN.
#[inline(always)]
fn round_down(bound: f64) -> f32 {
    let narrow = (bound * MARGIN.recip()) as f32 - f32::MIN_POSITIVE;
    if narrow > f32::MAX { f32::MAX } else { narrow }
}

struct Windows<'a> {
    finder: &'a Finder,
    piece: &'a Matrix<'a>,
    spare: Vec<f64>,
    flat: FlatWindows,
}

impl Windows<'_> {
    fn offer_flat(&mut self, start: usize, checkpoint: &mut Checkpoint) -> Result<()> {
        let distance = match self.flat.distance(self.piece, start) {
            Some(distance) => distance,
            None => {
                let (Finder { query, elastic, .. }, mut values) = (self.finder, Vec::new());
                self.read(start, &mut values);
                let pair = Pair { rows: query, columns: &values, elastic };
                let distance = pair.distance(self.limit(), checkpoint)?;
                (self.flat.measured, self.flat.beaten_from) = (Some((start, distance)), usize::MAX);
                distance
            }
        };
        if start < self.flat.beaten_from
            && !(distance <= self.limit() && self.submit(start, distance)?)
        {
            self.flat.beaten_from = start;
        }
        Ok(())
    }

    /// Returns whether the window may yet be chosen.
    fn submit(&self, start: usize, distance: f64) -> Result<bool> {
        let mut selection = self.finder.selection.lock().map_err(|_| Error::Stopped)?;
        let is_kept = selection.offer(Match { distance, id: self.finder.passed + start })?;
        self.finder.limit.store(selection.limit().to_bits(), Relaxed);
        Ok(is_kept)
    }
}

impl Candidates for Windows<'_> {
    fn read(&mut self, start: usize, into: &mut Vec<f64>) {
        self.piece.read(start..start + self.finder.screen.len, into);
        if self.finder.screen.normalizes {
            normalize(into, self.piece.columns, &mut self.spare);
        }
    }

    fn limit(&self) -> f64 {
        f64::from_bits(self.finder.limit.load(Relaxed))
    }

    fn accept(&mut self, start: usize, distance: f64) -> Result<()> {
        self.submit(start, distance).map(drop)
    }
}
