//! Maps pairs to bins that keep their order, for the radix sort of `pairs`.

use super::Pair;

/// The first reading counts this many bins, and joins neighbouring ones into buckets.
const FIRST_DIGIT_BITS: u32 = 14;
/// It tells distances apart down to 2⁻¹⁵ of the largest, so that a zero does not coarsen it.
const FIRST_DIGIT_SPAN: u64 = 15 << 52;

/// The leading bits in which some pairs differ.
#[derive(Clone, Copy, Default)]
pub struct Digit {
    field: usize,
    /// The least value of each field up to that one.
    least: [u64; 3],
    shift: u32,
    pub bins: usize,
}

impl Digit {
    /// `None` if the pairs are all equal. Keys over `span` below the largest share the first bin.
    #[inline]
    pub fn spanning(
        pairs: impl Iterator<Item = Pair> + Clone,
        bits: u32,
        span: u64,
    ) -> Option<Self> {
        let mut least = [0; 3];
        (0..3).find_map(|field| {
            let values = pairs.clone().map(|pair| pair.field(field));
            let (low, high) = values.fold((u64::MAX, 0), |(a, b), own| (own.min(a), own.max(b)));
            least[field] = if field == 0 { low.max(high.saturating_sub(span)) } else { low };
            let range = high.saturating_sub(least[field]);
            let shift = (range.checked_ilog2()? + 1).saturating_sub(bits);
            Some(Self { field, least, shift, bins: (range >> shift) as usize + 1 })
        })
    }

    /// The bin of one of the pairs that it spans.
    #[inline(always)]
    pub fn of(&self, pair: &Pair) -> usize {
        (pair.field(self.field).saturating_sub(self.least[self.field]) >> self.shift) as usize
    }

    /// The bin of any pair. One more bin takes those beyond the last.
    #[inline(always)]
    fn clamped(&self, pair: &Pair) -> usize {
        match (0..self.field).find(|&field| pair.0[field] != self.least[field]) {
            None => self.of(pair).min(self.bins),
            Some(field) if pair.0[field] < self.least[field] => 0,
            Some(_) => self.bins,
        }
    }
}

/// The bins of the first reading. Distances that are counts tie in heaps, which one digit of the
/// distance would leave to a single thread. So each common one gets further bins, by first id.
pub struct Bins {
    digit: Digit,
    common_keys: Vec<u64>,
    by_first: Digit,
    pub count: usize,
}

impl Bins {
    const TIE_BITS: u32 = 10;
    const SAMPLE: usize = 256;
    /// A distance is common if it fills this share of a sample, or more.
    const COMMON: usize = 16;

    pub fn new(sample: &[Pair]) -> Self {
        let bits = (4 * sample.len() + 2).ilog2().min(FIRST_DIGIT_BITS);
        let pairs = sample.iter().copied();
        let digit = Digit::spanning(pairs.clone(), bits, FIRST_DIGIT_SPAN).unwrap_or_default();
        let mut common_keys = Vec::new();
        if sample.len() >= Self::SAMPLE && digit.field == 0 {
            let mut keys: Vec<_> =
                pairs.clone().step_by(sample.len() / Self::SAMPLE).map(|pair| pair.0[0]).collect();
            keys.sort_unstable();
            let heaps = keys.chunk_by(|a, b| a == b);
            let common = heaps.filter(|heap| heap.len() >= keys.len() / Self::COMMON);
            common_keys.extend(common.map(|heap| heap[0]));
        }
        let firsts = pairs.map(|pair| Pair([0, pair.0[1], 0]));
        let by_first = Digit::spanning(firsts, Self::TIE_BITS, 0).unwrap_or_default();
        let count = digit.bins + 1 + common_keys.len() * (by_first.bins + 2);
        Self { digit, common_keys, by_first, count }
    }

    #[inline(always)]
    pub fn of(&self, pair: &Pair) -> usize {
        let (mut bin, last) = (self.digit.clamped(pair), self.by_first.bins);
        for &key in &self.common_keys {
            bin += usize::from(pair.0[0] == key) * (self.by_first.of(pair).min(last) + 1);
            bin += usize::from(pair.0[0] > key) * (last + 2);
        }
        bin
    }
}
