//! Orders close pairs by (distance, first, second).
//!
//! Idea: a most-significant-digit radix sort whose digit is fitted to the range of the keys. One
//! reading counts the pairs, and a second deals them straight into the three output arrays, in
//! buckets of about equal size. Threads then finish a bucket each, in cache.
//! Source: Knuth, The Art of Computer Programming, volume 3, section 5.2.5.
//! Cost: two readings and one pass over the output, and no memory to speak of but the output's.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::order::{distance_of, key_of};
use super::pair_bins::{Bins, Digit};
use super::sort_in_steps;
use crate::error::{Error, Result};
use crate::runtime::{Checkpoint, Run, memory, simd};

const MAX_BUCKETS: usize = 512;
const MIN_BUCKET_LEN: usize = 1 << 13;
const SHARES_PER_THREAD: usize = 4;
const SAMPLE_STRIDE: usize = 61;
const PAIRS_BETWEEN_CHECKS: usize = 1 << 19;
const NUMBERS_PER_PAGE: usize = 512;
const NUMBERS_PER_CLAIM: usize = 1 << 20;
/// This many pairs find their bins before any is stored. Some CPUs hold back every load until they
/// know where the stores before it go.
const BURST: usize = 16;
const MAX_DIGIT_BITS: u32 = 15;
/// A list this short is sorted by comparisons.
const SHORT: usize = 24;
/// Larger buckets are heaps of ties. They are sorted in place, to need no second copy.
const MAX_RADIX_LEN: usize = 1 << 22;

/// The key of the distance, the first id and the second.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair(pub(super) [u64; 3]);

impl Pair {
    #[inline]
    pub fn new(distance: f64, first: i64, second: i64) -> Self {
        Self([key_of(distance + 0.0), first as u64, second as u64])
    }

    /// Unlike indexing, this leaves the pair in registers.
    #[inline(always)]
    pub(super) fn field(self, field: usize) -> u64 {
        match (field, self.0) {
            (0, [own, _, _]) | (1, [_, own, _]) | (_, [_, _, own]) => own,
        }
    }
}

#[derive(Default)]
pub struct Pairs {
    pub first: Vec<i64>,
    pub second: Vec<i64>,
    pub distances: Vec<f64>,
}

/// Is shown pairs, some at a time.
pub type PairReader<'a> = &'a mut dyn FnMut(&[Pair], &mut Checkpoint) -> Result<()>;

/// Some consecutive places of the output. Until they are sorted, distances hold the bits of keys.
struct Places<'a>(&'a mut [f64], &'a mut [i64], &'a mut [i64]);

impl Places<'_> {
    fn split_off(&mut self, len: usize) -> Self {
        Self(
            self.0.split_off_mut(..len).unwrap_or_default(),
            self.1.split_off_mut(..len).unwrap_or_default(),
            self.2.split_off_mut(..len).unwrap_or_default(),
        )
    }

    /// Fills the first place and moves past it. `None` if there is none.
    #[inline]
    fn push(&mut self, Pair([key, first, second]): Pair) -> Option<()> {
        // There are more buckets than the hardware can follow.
        const AHEAD: usize = 16;
        simd::prefetch(self.0.as_ptr().wrapping_add(AHEAD));
        simd::prefetch(self.1.as_ptr().wrapping_add(AHEAD));
        simd::prefetch(self.2.as_ptr().wrapping_add(AHEAD));
        *self.0.split_off_first_mut()? = f64::from_bits(key);
        *self.1.split_off_first_mut()? = first as i64;
        *self.2.split_off_first_mut()? = second as i64;
        Some(())
    }

    fn sort(&mut self, pairs: &mut Vec<Pair>, checkpoint: &mut Checkpoint) -> Result<()> {
        let Self(distances, firsts, seconds) = self;
        let len = distances.len();
        let (keys, a, b) = (&distances[..], &firsts[..len], &seconds[..len]);
        let dealt = |at: usize| Pair([keys[at].to_bits(), a[at] as u64, b[at] as u64]);
        if len > MAX_RADIX_LEN {
            *pairs = memory::with_capacity(len)?;
            for pair in (0..len).map(dealt) {
                pairs.push(pair);
                checkpoint.spend(10)?;
            }
            sort_in_steps(pairs, checkpoint)?;
        } else {
            memory::reserve(pairs, len.saturating_sub(pairs.len()))?;
            pairs.resize(len, Pair::default());
            radix_sort(dealt, pairs, checkpoint)?;
        }
        let places = distances.iter_mut().zip(firsts.iter_mut()).zip(seconds.iter_mut());
        for (((distance, first), second), &Pair([key, a, b])) in places.zip(&*pairs) {
            (*distance, *first, *second) = (distance_of(key), a as i64, b as i64);
        }
        checkpoint.spend(10 * len)
    }
}

impl Pairs {
    /// Orders the pairs of some lists.
    pub fn ordered(lists: Vec<Vec<Pair>>, run: &Run) -> Result<Self> {
        let len: usize = lists.iter().map(Vec::len).sum();
        let stride = SAMPLE_STRIDE.max(len / MIN_BUCKET_LEN) | 1;
        let sample: Vec<_> =
            lists.iter().flat_map(|list| list.iter().step_by(stride)).copied().collect();
        let pieces: Vec<_> = lists.iter().flat_map(|list| list.chunks(MIN_BUCKET_LEN)).collect();
        let read = |piece: usize, reader: PairReader, checkpoint: &mut Checkpoint| {
            reader(pieces[piece], checkpoint)
        };
        let threads = run.threads_for(60.0 * len as f64);
        let (pairs, lens) = Self::dealt(pieces.len(), &read, &sample, threads, run)?;
        drop(lists);
        pairs.finished(&lens, run)
    }

    /// Orders pairs that need not be stored, because `read` can show each of their `parts` twice.
    /// A `sample` of about one in fifty decides only how evenly the work is shared.
    pub fn read_twice(
        parts: usize,
        read: &(dyn Fn(usize, PairReader, &mut Checkpoint) -> Result<()> + Sync),
        sample: &[Pair],
        threads: usize,
        run: &Run,
    ) -> Result<Self> {
        let (pairs, lens) =
            run.part(0.0..0.8, |run| Self::dealt(parts, read, sample, threads, run))?;
        run.part(0.8..1.0, |run| pairs.finished(&lens, run))
    }

    fn places(&mut self) -> Places<'_> {
        Places(&mut self.distances, &mut self.first, &mut self.second)
    }

    /// Threads claim the memory piece by piece. Dealing would have them all wait for the same page.
    fn zeroed(len: usize, threads: usize, run: &Run) -> Result<Self> {
        memory::require(len * size_of::<Pair>())?;
        let (first, second) = (memory::huge_zeroed(len)?, memory::huge_zeroed(len)?);
        let mut pairs = Self { first, second, distances: memory::huge_zeroed(len)? };
        let mut rest = pairs.places();
        let claims = (0..len / NUMBERS_PER_CLAIM).map(|_| rest.split_off(NUMBERS_PER_CLAIM));
        run.each(threads, claims.len(), claims, |claim, _| {
            for at in (0..NUMBERS_PER_CLAIM).step_by(NUMBERS_PER_PAGE) {
                (claim.0[at], claim.1[at], claim.2[at]) = (0.0, 0, 0);
            }
            Ok(())
        })?;
        Ok(pairs)
    }

    /// The pairs bucket by bucket, and the length of each bucket.
    fn dealt(
        parts: usize,
        read: &(dyn Fn(usize, PairReader, &mut Checkpoint) -> Result<()> + Sync),
        sample: &[Pair],
        threads: usize,
        run: &Run,
    ) -> Result<(Self, Vec<usize>)> {
        let binning = Bins::new(sample);
        let shares = parts.min(threads * SHARES_PER_THREAD);
        let read_share = |share: usize, reader: PairReader, checkpoint: &mut Checkpoint| {
            (share..parts).step_by(shares).try_for_each(|part| read(part, reader, checkpoint))
        };
        let (mut counts, total) = (vec![vec![0; binning.count]; shares], AtomicUsize::new(0));
        run.part(0.0..0.4, |run| {
            run.each(
                threads,
                shares,
                counts.iter_mut().enumerate(),
                |(share, counts), checkpoint| {
                    let mut unchecked = 0;
                    let mut count = |pairs: &[Pair], checkpoint: &mut Checkpoint| {
                        in_bursts(
                            pairs.len(),
                            |at| binning.of(&pairs[at]),
                            |_, bins| {
                                bins.iter().for_each(|&bin| counts[bin] += 1);
                            },
                        );
                        unchecked += pairs.len();
                        if unchecked >= PAIRS_BETWEEN_CHECKS {
                            let at_least = total.fetch_add(unchecked, Relaxed) + unchecked;
                            unchecked = 0;
                            memory::require(at_least * size_of::<Pair>())
                                .map_err(|_| Error::TooManyMatches { at_least })?;
                        }
                        checkpoint.spend(5 * pairs.len())
                    };
                    read_share(share, &mut count, checkpoint)
                },
            )
        })?;
        let len = counts.iter().flatten().sum();
        let mut pairs = run.part(0.4..0.5, |run| Self::zeroed(len, threads, run))?;

        // Each share gets places of its own in each bucket, so threads never meet.
        let (mut bucket_of_bin, mut lens) = (Vec::new(), Vec::new());
        let mut places: Vec<Vec<Places>> = counts.iter().map(|_| Vec::new()).collect();
        let (mut rest, mut open) = (pairs.places(), vec![0; shares]);
        for bin in 0..binning.count {
            bucket_of_bin.push(lens.len() as u16);
            open.iter_mut().zip(&counts).for_each(|(open, counts)| *open += counts[bin]);
            let total: usize = open.iter().sum();
            if total >= MIN_BUCKET_LEN.max(len / MAX_BUCKETS) || bin + 1 == binning.count {
                lens.push(total);
                for (places, open) in places.iter_mut().zip(&mut open) {
                    places.push(rest.split_off(std::mem::take(open)));
                }
            }
        }
        run.part(0.5..1.0, |run| {
            run.each(
                threads,
                shares,
                places.into_iter().enumerate(),
                |(share, mut places), checkpoint| {
                    let mut deal = |pairs: &[Pair], checkpoint: &mut Checkpoint| {
                        let bucket_of =
                            |at: usize| usize::from(bucket_of_bin[binning.of(&pairs[at])]);
                        let mut fits = true;
                        in_bursts(pairs.len(), bucket_of, |first, buckets| {
                            for (&bucket, &pair) in buckets.iter().zip(&pairs[first..]) {
                                fits &= places[bucket].push(pair).is_some();
                            }
                        });
                        // A second reading differs only if a mapped file is being overwritten.
                        fits.then_some(()).ok_or(Error::Stopped)?;
                        checkpoint.spend(20 * pairs.len())
                    };
                    read_share(share, &mut deal, checkpoint)
                },
            )
        })?;
        Ok((pairs, lens))
    }

    /// Sorts each bucket.
    fn finished(mut self, lens: &[usize], run: &Run) -> Result<Self> {
        let threads = run.threads_for(30.0 * self.first.len() as f64);
        let mut rest = self.places();
        let mut buckets: Vec<_> = lens.iter().map(|&len| rest.split_off(len)).collect();
        let tasks = buckets.chunks_mut(lens.len().div_ceil(8 * threads));
        run.each(threads, tasks.len(), tasks, |buckets, checkpoint| {
            let mut room = Vec::new();
            buckets.iter_mut().try_for_each(|bucket| bucket.sort(&mut room, checkpoint))
        })?;
        Ok(self)
    }
}

/// Shows `store` the first of each few places below `len`, and their bins.
#[inline(always)]
fn in_bursts(
    len: usize,
    bin_of: impl Fn(usize) -> usize,
    mut store: impl FnMut(usize, &mut [usize]),
) {
    let mut bins = [0; BURST];
    let whole = len - len % BURST;
    for first in (0..whole).step_by(BURST) {
        (0..BURST).for_each(|at| bins[at] = bin_of(first + at));
        store(first, &mut bins);
    }
    (whole..len).for_each(|at| bins[at - whole] = bin_of(at));
    store(whole, &mut bins[..len - whole]);
}

/// Deals the `given` pair of each place into about as many bins as there are pairs, and then sorts each bin.
fn radix_sort(
    given: impl Fn(usize) -> Pair + Copy,
    pairs: &mut [Pair],
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    checkpoint.spend(30 * pairs.len())?;
    let bits = (4 * pairs.len() + 2).ilog2().min(MAX_DIGIT_BITS);
    let Some(digit) = Digit::spanning((0..pairs.len()).map(given), bits, u64::MAX) else {
        pairs.fill(given(0));
        return Ok(());
    };
    let mut ends = vec![0_u32; digit.bins];
    let bin_of = |at: usize| digit.of(&given(at));
    in_bursts(pairs.len(), bin_of, |_, bins| bins.iter().for_each(|&bin| ends[bin] += 1));
    let has_long_bins = ends.iter().fold(0, |longest, &len| len.max(longest)) as usize > SHORT;
    ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
    in_bursts(pairs.len(), bin_of, |first, bins| {
        for bin in &mut *bins {
            ends[*bin] += 1;
            *bin = ends[*bin] as usize - 1;
        }
        (first..).zip(bins).for_each(|(at, place)| pairs[*place] = given(at));
    });
    if has_long_bins {
        sort_long_bins(pairs, &ends, checkpoint)?;
    }
    // One insertion sort finishes all the short bins, since no pair has to leave its own.
    for last in 1..pairs.len() {
        if pairs[last].0[0] > pairs[last - 1].0[0] {
            continue;
        }
        let (pair, mut at) = (pairs[last], last);
        while at > 0 && pair < pairs[at - 1] {
            pairs[at] = pairs[at - 1];
            at -= 1;
        }
        pairs[at] = pair;
    }
    Ok(())
}

fn sort_long_bins(pairs: &mut [Pair], ends: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
    let mut start = 0;
    for end in ends.iter().map(|&end| end as usize) {
        if end - start > SHORT {
            let copy = memory::collect(pairs[start..end].iter().copied())?;
            radix_sort(|at| copy[at], &mut pairs[start..end], checkpoint)?;
        }
        start = end;
    }
    Ok(())
}
