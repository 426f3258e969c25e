//! The nodes of one kind, leaf or branch, in flat arrays.
//!
//! A page is one row for each coordinate of its entries' low corners, then the same for their high
//! corners. Pages of points have no second part. Outside a page, a box is `[lows..., highs...]`.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};
use patternkit_core::runtime::simd;

use super::lanes::{FANOUT, Row, each_lane, load};
use super::memory::zeroed;

const LINE_BYTES: usize = 64;
const LINE: usize = LINE_BYTES / size_of::<f64>();

/// The hardware sees for itself that a longer page is being read through.
const PREFETCHED_ROWS: usize = 6;

pub struct Pages {
    dim: usize,
    /// The number of rows in a page.
    depth: usize,
    /// Rows begin at `start`, on a cache line.
    storage: Vec<f64>,
    start: usize,
    links: Vec<i64>,
    lens: Vec<u8>,
    pub parents: Vec<u32>,
    /// The least id beneath each page, which lets a search skip the later of many ties.
    pub least: Vec<i64>,
    free: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub lows: &'a [Row],
    pub highs: &'a [Row],
    pub links: &'a [i64; FANOUT],
    pub len: usize,
    pub holds_points: bool,
}

impl Pages {
    /// `count` empty pages.
    pub fn new(dim: usize, holds_points: bool, count: usize) -> Self {
        let depth = if holds_points { dim } else { 2 * dim };
        let storage = zeroed(count * depth * FANOUT + LINE);
        Self {
            dim,
            depth,
            start: aligned_start(&storage),
            storage,
            links: zeroed(count * FANOUT),
            lens: vec![0; count],
            parents: vec![0; count],
            least: vec![i64::MAX; count],
            free: Vec::new(),
        }
    }

    /// The number of pages, counting those that are free and so empty.
    pub fn count(&self) -> usize {
        self.lens.len()
    }

    pub fn free_count(&self) -> usize {
        self.free.len()
    }

    #[inline(always)]
    pub fn holds_points(&self) -> bool {
        self.depth == self.dim
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.storage[..])
            + size_of_val(&self.links[..])
            + size_of_val(&self.lens[..])
            + size_of_val(&self.parents[..])
            + size_of_val(&self.least[..])
    }

    #[inline(always)]
    pub fn page(&self, page: usize) -> Page<'_> {
        let size = self.depth * FANOUT;
        let rows = self.storage[self.start + page * size..][..size].as_chunks().0;
        Page {
            lows: &rows[..self.dim],
            highs: &rows[self.depth - self.dim..],
            links: self.links(page),
            len: self.lens[page].into(),
            holds_points: self.holds_points(),
        }
    }

    /// Starts to fetch a page from memory.
    #[inline(always)]
    pub fn prefetch(&self, page: usize) {
        let first = self.storage.as_ptr().wrapping_add(self.start + page * self.depth * FANOUT);
        for row in 0..self.depth.min(PREFETCHED_ROWS) {
            simd::prefetch(first.wrapping_add(row * FANOUT));
            simd::prefetch(first.wrapping_add(row * FANOUT + LINE));
        }
        self.prefetch_links(page);
    }

    #[inline(always)]
    pub fn prefetch_links(&self, page: usize) {
        simd::prefetch(self.links.as_ptr().wrapping_add(page * FANOUT));
        simd::prefetch(self.links.as_ptr().wrapping_add(page * FANOUT + LINE));
        simd::prefetch(self.links.as_ptr().wrapping_add(page * FANOUT + FANOUT - 1));
    }

    #[inline(always)]
    pub fn links(&self, page: usize) -> &[i64; FANOUT] {
        &self.links.as_chunks().0[page]
    }

    #[inline]
    pub fn rows_mut(&mut self, page: usize) -> &mut [Row] {
        let size = self.depth * FANOUT;
        self.storage[self.start + page * size..][..size].as_chunks_mut().0
    }

    /// The rows, links and lengths of all pages, for filling them in parallel.
    pub fn content_mut(&mut self) -> (&mut [Row], &mut [i64], &mut [u8]) {
        let rows =
            &mut self.storage[self.start..].as_chunks_mut().0[..self.depth * self.lens.len()];
        (rows, &mut self.links, &mut self.lens)
    }

    /// An empty page.
    pub fn allocate(&mut self) -> usize {
        if let Some(page) = self.free.pop() {
            return page as usize;
        }
        let (size, count) = (self.depth * FANOUT, self.count());
        self.storage.resize((count + 1) * size + LINE, 0.0);
        let start = aligned_start(&self.storage);
        if start != self.start {
            self.storage.copy_within(self.start..self.start + count * size, start);
            self.start = start;
        }
        self.links.extend([0; FANOUT]);
        self.lens.push(0);
        self.parents.push(0);
        self.least.push(i64::MAX);
        count
    }

    pub fn clear(&mut self, page: usize) {
        self.lens[page] = 0;
    }

    pub fn release(&mut self, page: usize) {
        self.clear(page);
        self.free.push(page as u32);
    }

    /// Adds an entry whose box is yet to be set, and returns its lane.
    #[inline]
    pub fn push_link(&mut self, page: usize, link: i64) -> usize {
        let lane = usize::from(self.lens[page]);
        self.links[page * FANOUT + lane] = link;
        self.lens[page] += 1;
        lane
    }

    #[inline]
    pub fn push(&mut self, page: usize, bounds: &[f64], link: i64) {
        let lane = self.push_link(page, link);
        self.set(page, lane, bounds);
    }

    #[inline]
    pub fn set(&mut self, page: usize, lane: usize, bounds: &[f64]) {
        for (row, &value) in self.rows_mut(page).iter_mut().zip(bounds) {
            row[lane] = value;
        }
    }

    /// Removes an entry. The last one takes its lane.
    pub fn remove(&mut self, page: usize, lane: usize) {
        self.lens[page] -= 1;
        let last = usize::from(self.lens[page]);
        self.links[page * FANOUT + lane] = self.links[page * FANOUT + last];
        self.rows_mut(page).iter_mut().for_each(|row| row[lane] = row[last]);
    }

    /// Turns pages of points into pages of boxes.
    pub fn widen(&mut self) {
        let mut wide = Self::new(self.dim, false, self.count());
        for page in 0..self.count() {
            for corner in wide.rows_mut(page).chunks_mut(self.dim) {
                corner.copy_from_slice(self.page(page).lows);
            }
        }
        (self.storage, self.start, self.depth) = (wide.storage, wide.start, wide.depth);
    }
}

fn aligned_start(storage: &[f64]) -> usize {
    storage.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<f64>()
}

impl<'a> Page<'a> {
    #[inline(always)]
    pub fn links(self) -> &'a [i64] {
        &self.links[..self.len]
    }

    /// A bit for each lane in use.
    #[inline(always)]
    pub fn occupied(self) -> u64 {
        (1 << self.len) - 1
    }

    /// The lanes in use, as masks for the two halves of a row.
    #[inline(always)]
    pub fn used<S: Simd>(self, simd: S) -> [mask64x8<S>; 2] {
        [
            mask64x8::from_bitmask(simd, self.occupied()),
            mask64x8::from_bitmask(simd, self.occupied() >> 8),
        ]
    }

    #[inline(always)]
    pub fn lane_of(self, link: i64) -> Option<usize> {
        // Looking at every lane is faster than a loop whose end cannot be predicted.
        let bits =
            (0..FANOUT).fold(0, |bits, lane| bits | u64::from(self.links[lane] == link) << lane);
        each_lane(bits & self.occupied()).next()
    }

    /// The box of one entry.
    #[inline]
    pub fn entry(self, lane: usize) -> impl Iterator<Item = f64> + use<'a> {
        self.lows.iter().chain(self.highs).map(move |row| row[lane])
    }

    /// The least and greatest coordinate on an axis.
    #[inline(always)]
    pub fn extent<S: Simd>(self, simd: S, axis: usize) -> (f64, f64) {
        let used = self.used(simd);
        let (lows, highs) = (load(simd, &self.lows[axis]), load(simd, &self.highs[axis]));
        let far = f64x8::splat(simd, f64::INFINITY);
        let low = used[0].select(lows[0], far).min(used[1].select(lows[1], far));
        let high = used[0].select(highs[0], -far).max(used[1].select(highs[1], -far));
        (low.reduce_min(), high.reduce_max())
    }

    /// The tightest box round all entries.
    pub fn bounds(self) -> Vec<f64> {
        let dim = self.lows.len();
        let mut bounds = vec![0.0; 2 * dim];
        dispatch!(simd::level(), simd => for axis in 0..dim {
            (bounds[axis], bounds[dim + axis]) = self.extent(simd, axis);
        });
        bounds
    }
}
