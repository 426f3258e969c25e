//! Lists the strings of a group that may be close to a query, if they are so few that measuring
//! each is cheaper than slicing the group. Lengths rule out the rest, and then `grams`.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::band::Band;
use super::bits::Bits;
use super::grams::{GramHasher, GramSets, Profile};
use super::packed::Group;
use super::pairwise::Pairwise;
use super::short::MAX_SHORT_LEN;

const CYCLES_PER_SLICED_CELL: usize = 3;
const CYCLES_TO_COMPARE_LETTERS: usize = 12;

/// One group, as it faces the queries of one length and limit.
pub struct Screen {
    query_len: usize,
    edits: usize,
    /// The lanes whose lengths are within reach.
    fitting: Range<usize>,
    /// How many q-grams a close string shares, if that is enough to rule any out.
    least_shared: Option<usize>,
    sliced_cycles: usize,
    pair_cycles: usize,
}

impl Screen {
    /// `None` if no filter can pay. A close string needs at most `edits`, of which at most `gaps`
    /// change its length.
    pub fn new(
        (query_len, group): (usize, &Group),
        [edits, gaps]: [usize; 2],
        band: Band,
        hasher: &GramHasher,
        pairwise: &Pairwise,
    ) -> Option<Self> {
        let longer = query_len.max(group.shortest);
        let has_grams = hasher.can_rule_out(longer, edits);
        if !has_grams && (query_len <= MAX_SHORT_LEN || gaps >= u16::MAX.into()) {
            return None;
        }
        let mut fitting = 0..group.lens.len();
        if group.shortest + gaps < query_len {
            fitting.start = group.lens.partition_point(|&len| usize::from(len) + gaps < query_len);
        }
        if group.longest > query_len + gaps {
            fitting.end = group.lens.partition_point(|&len| usize::from(len) <= query_len + gaps);
        }
        let width = band.highest.abs_diff(band.lowest).min(group.longest) + 4;
        Some(Self {
            query_len,
            edits,
            fitting,
            least_shared: has_grams.then(|| hasher.least_shared(longer, edits)),
            sliced_cycles: 200 + CYCLES_PER_SLICED_CELL * query_len * width,
            pair_cycles: pairwise.cycles(query_len, edits),
        })
    }

    #[inline(always)]
    pub fn wants_grams(&self) -> bool {
        self.least_shared.is_some()
    }

    /// Lists the lanes that survive, and returns true; or returns false if they are too many.
    ///
    /// The first query to slice a group pays extra. Until one has, `credit` holds what is left of
    /// that cost, and queries may spend it on more survivors.
    #[inline(always)]
    pub fn sift<S: Simd>(
        &self,
        simd: S,
        group: &Group,
        grams: Option<(&GramSets, &Profile)>,
        credit: &mut usize,
        lanes: &mut Vec<usize>,
    ) -> bool {
        lanes.clear();
        let (Some((sets, query)), Some(least)) = (grams, self.least_shared) else {
            let are_few = self.can_pay(self.fitting.len() * self.pair_cycles, credit);
            lanes.extend(if are_few { self.fitting.clone() } else { 0..0 });
            return are_few;
        };
        let passed: Bits<S> = sets.sharing(simd, query, least);
        let mut words = !passed.simd_eq(0).to_bitmask() & ((1 << Bits::<S>::LEN) - 1);
        if words == 0 {
            return true;
        }
        let count: u32 = passed.as_slice().iter().map(|word| word.count_ones()).sum();
        let mut cycles = count as usize * CYCLES_TO_COMPARE_LETTERS;
        while words != 0 && cycles <= self.sliced_cycles + *credit {
            let number = words.trailing_zeros() as usize;
            words &= words - 1;
            let mut word = passed.as_slice()[number];
            while word != 0 {
                let lane = 64 * number + word.trailing_zeros() as usize;
                word &= word - 1;
                // The gap in length counts each insertion and deletion a second time.
                let gap = self.query_len.abs_diff(group.lens[lane].into());
                if sets.unshared_letters(lane, query) + gap <= 2 * self.edits
                    && self.fitting.contains(&lane)
                {
                    lanes.push(lane);
                    cycles += self.pair_cycles;
                }
            }
        }
        self.can_pay(cycles, credit)
    }

    #[inline(always)]
    fn can_pay(&self, cycles: usize, credit: &mut usize) -> bool {
        let left = credit.checked_sub(cycles.saturating_sub(self.sliced_cycles));
        *credit = left.unwrap_or(0);
        left.is_some()
    }
}
