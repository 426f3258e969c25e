//! Orders close pairs by (distance, first, second).
//!
//! Idea: a most-significant-digit radix sort whose digit is fitted to the range of the keys. The
//! first pass deals the pairs straight into the three output arrays, in buckets of about equal
//! size. Threads then finish a bucket each, in cache.
//! Source: Knuth, The Art of Computer Programming, volume 3, section 5.2.5.
//! Cost: about four passes over the pairs, and the memory of the output.

use std::sync::Mutex;

use super::order::{distance_of, key_of};
use super::sort_in_steps;
use crate::error::{Error, Result};
use crate::runtime::{Checkpoint, Run, memory};

/// The first pass counts this many bins, and joins neighbouring ones into buckets.
const FIRST_DIGIT_BITS: u32 = 14;
const MAX_BUCKETS: usize = 512;
const MIN_BUCKET_LEN: usize = 1 << 13;
const MAX_DIGIT_BITS: u32 = 14;
/// A list this short is sorted by comparisons.
const SHORT: usize = 24;
/// Larger buckets are heaps of ties. They are sorted in place, to need no second copy.
const MAX_RADIX_LEN: usize = 1 << 22;

/// The key of the distance, the first id and the second.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair([u64; 3]);

impl Pair {
    #[inline]
    pub fn new(distance: f64, first: i64, second: i64) -> Self {
        Self([key_of(distance + 0.0), first as u64, second as u64])
    }
}

#[derive(Default)]
pub struct Pairs {
    pub first: Vec<i64>,
    pub second: Vec<i64>,
    pub distances: Vec<f64>,
}

/// The leading bits in which some pairs differ.
#[derive(Clone, Copy)]
struct Digit {
    field: usize,
    least: u64,
    shift: u32,
}

/// The least and greatest value of each field.
type Extremes = [(u64, u64); 3];
const NO_EXTREMES: Extremes = [(u64::MAX, 0); 3];

fn widened(extremes: Extremes, pairs: &[Pair]) -> Extremes {
    pairs.iter().fold(extremes, |extremes, Pair(fields)| {
        std::array::from_fn(|at| (extremes[at].0.min(fields[at]), extremes[at].1.max(fields[at])))
    })
}

impl Digit {
    /// `None` if the pairs are all equal.
    fn spanning(extremes: Extremes, bits: u32) -> Option<Self> {
        let field = extremes.iter().position(|(least, greatest)| least < greatest)?;
        Some(Self::within(field, extremes[field], bits))
    }

    fn within(field: usize, (least, greatest): (u64, u64), bits: u32) -> Self {
        let width = u64::BITS - greatest.saturating_sub(least).leading_zeros();
        Self { field, least, shift: width.saturating_sub(bits) }
    }

    #[inline]
    fn of(self, pair: &Pair) -> usize {
        ((pair.0[self.field] - self.least) >> self.shift) as usize
    }
}

/// The bins of the first pass. Distances that are counts tie in heaps, which one digit of the
/// distance would leave to a single thread. So each common one gets further bins, by first id.
struct Bins {
    digit: Option<Digit>,
    common_keys: Vec<u64>,
    by_first: Digit,
    count: usize,
}

impl Bins {
    const TIE_BITS: u32 = 10;
    const SAMPLE: usize = 256;
    /// A distance is common if it fills this share of a sample, or more.
    const COMMON: usize = 16;

    fn new<'a>(lists: impl Iterator<Item = &'a Vec<Pair>>, len: usize, extremes: Extremes) -> Self {
        let bits = if len > MIN_BUCKET_LEN { FIRST_DIGIT_BITS } else { 1 };
        let digit = Digit::spanning(extremes, bits);
        let mut common_keys = Vec::new();
        if len > MIN_BUCKET_LEN && digit.is_some_and(|digit| digit.field == 0) {
            let (mut keys, mut next) = (Vec::new(), 0);
            for list in lists {
                while let Some(pair) = list.get(next) {
                    keys.push(pair.0[0]);
                    next += len / Self::SAMPLE;
                }
                next -= list.len();
            }
            keys.sort_unstable();
            let heaps = keys.chunk_by(|a, b| a == b);
            let common = heaps.filter(|heap| heap.len() >= Self::SAMPLE / Self::COMMON);
            common_keys.extend(common.map(|heap| heap[0]));
        }
        let by_first = Digit::within(1, extremes[1], Self::TIE_BITS);
        let count = (1 << bits) + common_keys.len() * ((1 << Self::TIE_BITS) + 1);
        Self { digit, common_keys, by_first, count }
    }

    #[inline]
    fn of(&self, pair: &Pair) -> usize {
        let mut bin = self.digit.map_or(0, |digit| digit.of(pair));
        for &key in &self.common_keys {
            bin += usize::from(pair.0[0] == key) * (self.by_first.of(pair) + 1);
            bin += usize::from(pair.0[0] > key) * ((1 << Self::TIE_BITS) + 1);
        }
        bin
    }
}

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

    #[inline]
    fn set(&mut self, at: usize, distance: f64, Pair([_, first, second]): Pair) {
        (self.0[at], self.1[at], self.2[at]) = (distance, first as i64, second as i64);
    }

    fn sort(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let mut pairs = memory::with_capacity(self.0.len())?;
        for at in 0..self.0.len() {
            pairs.push(Pair([self.0[at].to_bits(), self.1[at] as u64, self.2[at] as u64]));
            checkpoint.spend(10)?;
        }
        if pairs.len() > MAX_RADIX_LEN {
            sort_in_steps(&mut pairs, checkpoint)?;
        } else {
            let mut spare = memory::filled(Pair::default(), pairs.len())?;
            radix_sort(&mut pairs, &mut spare, checkpoint)?;
        }
        for (at, pair) in pairs.into_iter().enumerate() {
            self.set(at, distance_of(pair.0[0]), pair);
        }
        Ok(())
    }
}

impl Pairs {
    /// Orders the pairs of some lists, each of which is freed once it has been read.
    pub fn ordered(lists: Vec<Vec<Pair>>, run: &Run) -> Result<Self> {
        let len = lists.iter().map(Vec::len).sum();
        memory::require(len * size_of::<Pair>())?;
        let (first, second) = (memory::huge_zeroed(len)?, memory::huge_zeroed(len)?);
        let mut pairs = Self { first, second, distances: memory::huge_zeroed(len)? };
        let threads = run.threads_for(60.0 * len as f64);
        let lens = pairs.deal(lists, threads, run)?;
        let mut rest = pairs.places();
        let buckets = lens.into_iter().map(|len| rest.split_off(len));
        run.each(threads, buckets.len(), buckets, |mut bucket, checkpoint| {
            bucket.sort(checkpoint)
        })?;
        Ok(pairs)
    }

    fn places(&mut self) -> Places<'_> {
        Places(&mut self.distances, &mut self.first, &mut self.second)
    }

    /// Fills the arrays bucket by bucket, and returns the length of each bucket.
    fn deal(&mut self, lists: Vec<Vec<Pair>>, threads: usize, run: &Run) -> Result<Vec<usize>> {
        let len = self.first.len();
        let mut shares = vec![Vec::new(); threads.min(lists.len())];
        for (number, list) in lists.into_iter().enumerate() {
            shares[number % threads].push(list);
        }
        let extremes = Mutex::new(NO_EXTREMES);
        run.each(threads, shares.len(), shares.iter(), |share, checkpoint| {
            for piece in share.iter().flat_map(|list| list.chunks(MIN_BUCKET_LEN)) {
                let own = widened(NO_EXTREMES, piece);
                let ends = [Pair(own.map(|field| field.0)), Pair(own.map(|field| field.1))];
                let mut all = extremes.lock().map_err(|_| Error::Stopped)?;
                *all = widened(*all, &ends);
                drop(all);
                checkpoint.spend(5 * piece.len())?;
            }
            Ok(())
        })?;
        let extremes = extremes.into_inner().map_err(|_| Error::Stopped)?;
        let bins = Bins::new(shares.iter().flatten(), len, extremes);
        let mut counts = vec![vec![0; bins.count]; shares.len()];
        run.each(
            threads,
            shares.len(),
            shares.iter().zip(&mut counts),
            |(share, counts), checkpoint| {
                share.iter().flat_map(|list| list.chunks(MIN_BUCKET_LEN)).try_for_each(|piece| {
                    piece.iter().for_each(|pair| counts[bins.of(pair)] += 1);
                    checkpoint.spend(5 * piece.len())
                })
            },
        )?;

        // Each share gets places of its own in each bucket, so threads never meet.
        let (mut bucket_of_bin, mut lens) = (Vec::new(), Vec::new());
        let mut places: Vec<Vec<(Places, usize)>> = shares.iter().map(|_| Vec::new()).collect();
        let (mut rest, mut open) = (self.places(), vec![0; shares.len()]);
        for bin in 0..bins.count {
            bucket_of_bin.push(lens.len() as u16);
            open.iter_mut().zip(&counts).for_each(|(open, counts)| *open += counts[bin]);
            let total: usize = open.iter().sum();
            if total >= MIN_BUCKET_LEN.max(len / MAX_BUCKETS) || bin + 1 == bins.count {
                lens.push(total);
                for (places, open) in places.iter_mut().zip(&mut open) {
                    places.push((rest.split_off(std::mem::take(open)), 0));
                }
            }
        }
        let tasks = shares.into_iter().zip(places);
        run.each(threads, tasks.len(), tasks, |(share, mut places), checkpoint| {
            for pair in share.into_iter().flatten() {
                let (bucket, filled) = &mut places[usize::from(bucket_of_bin[bins.of(&pair)])];
                bucket.set(*filled, f64::from_bits(pair.0[0]), pair);
                *filled += 1;
                // The first write to a bucket, and one in each so many, may fault in huge pages.
                checkpoint.spend(if *filled % 4096 == 1 { 1 << 16 } else { 20 })?;
            }
            Ok(())
        })?;
        Ok(lens)
    }
}

/// Deals the pairs into about as many bins as there are pairs, and then sorts each bin.
fn radix_sort(pairs: &mut [Pair], spare: &mut [Pair], checkpoint: &mut Checkpoint) -> Result<()> {
    if pairs.len() <= SHORT {
        pairs.sort_unstable();
        return Ok(());
    }
    checkpoint.spend(30 * pairs.len())?;
    let bits = (pairs.len().ilog2() + 1).min(MAX_DIGIT_BITS);
    let Some(digit) = Digit::spanning(widened(NO_EXTREMES, pairs), bits) else { return Ok(()) };
    let mut ends = vec![0_u32; 1 << bits];
    pairs.iter().for_each(|pair| ends[digit.of(pair)] += 1);
    ends.iter_mut().fold(0, |start, end| start + std::mem::replace(end, start));
    let spare = &mut spare[..pairs.len()];
    spare.copy_from_slice(pairs);
    for pair in &*spare {
        let end = &mut ends[digit.of(pair)];
        pairs[*end as usize] = *pair;
        *end += 1;
    }
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end - start > SHORT {
            radix_sort(&mut pairs[start..end], spare, checkpoint)?;
        }
        start = end;
    }
    // One insertion sort finishes all the short bins, since no pair has to leave its own.
    for last in 1..pairs.len() {
        let (pair, mut at) = (pairs[last], last);
        while at > 0 && pair.0[0] <= pairs[at - 1].0[0] && pair < pairs[at - 1] {
            pairs[at] = pairs[at - 1];
            at -= 1;
        }
        pairs[at] = pair;
    }
    Ok(())
}
