//! The close pairs among points of few dimensions, a leaf at a time.
//!
//! Idea: the points of a leaf go down the tree as one box, to the later leaves near it. Finding a
//! pair then costs less than storing it, so where pairs are many they are found twice: once to be
//! counted, and once to be written to their place in the output.
//! Source: Brinkhoff, Kriegel and Seeger (1993), the join of R-trees.
//! Cost: O(log n) pages for each leaf, and one vector step for each point near its box.

use std::sync::OnceLock;

use fearless_simd::{dispatch, prelude::*};
use patternkit_core::error::{Error, Result};
use patternkit_core::runtime::{Checkpoint, Run, memory, simd};
use patternkit_core::search::{Match, Pair, PairReader, Pairs};

use super::group_descent::GroupDescent;
use super::id_list::Narrow;
use crate::geometry::{Candidate, Packet};
use crate::index::Index;
use crate::tree::{FANOUT, Keys, each_lane, key, keys};

const LEAVES_PER_PART: usize = 64;
/// A part with at most this many pairs, two for each point, is kept and not searched again.
const MAX_KEPT: usize = 2 * FANOUT * LEAVES_PER_PART;
const SAMPLE_STRIDE: usize = 53;
const MAX_SAMPLED_LEAVES: usize = 256;
const MAX_SAMPLED_PER_LEAF: usize = 256;
/// Candidates are turned into pairs once there are this many, while they are still in cache.
const CANDIDATES_AT_ONCE: usize = 96;

impl Index {
    pub(super) fn pairs_by_leaf(&self, radius: f64, run: &Run) -> Result<Pairs> {
        let leaves = self.tree.leaves.count();
        let (mut sample, mut sampled) = (Vec::new(), 0);
        let stride = SAMPLE_STRIDE.max(leaves / MAX_SAMPLED_LEAVES) | 1;
        run.alone(|checkpoint| {
            let mut pairer = Pairer::new(self, radius);
            (0..leaves).step_by(stride).try_for_each(|leaf| {
                let full = sample.len() + MAX_SAMPLED_PER_LEAF;
                let mut note = |pairs: &[Pair], _: &mut Checkpoint| {
                    sampled += pairs.len();
                    sample.extend(pairs.iter().take(full - sample.len()));
                    Ok(())
                };
                pairer.pair_up(leaf, &mut note, checkpoint)
            })
        })?;
        let kept = memory::filled(OnceLock::<Vec<Pair>>::new(), leaves.div_ceil(LEAVES_PER_PART))?;
        let read = |part: usize, reader: PairReader, checkpoint: &mut Checkpoint| {
            if let Some(pairs) = kept[part].get() {
                return reader(pairs, checkpoint);
            }
            let (mut pairer, mut few, mut count) = (Pairer::new(self, radius), Vec::new(), 0);
            let mut pass_on = |pairs: &[Pair], checkpoint: &mut Checkpoint| {
                count += pairs.len();
                if count <= MAX_KEPT && sampled * stride <= 2 * MAX_KEPT * kept.len() {
                    memory::reserve(&mut few, pairs.len())?;
                    few.extend(pairs);
                }
                reader(pairs, checkpoint)
            };
            for leaf in (part * LEAVES_PER_PART..leaves).take(LEAVES_PER_PART) {
                pairer.pair_up(leaf, &mut pass_on, checkpoint)?;
            }
            if few.len() == count {
                kept[part].get_or_init(|| few);
            }
            Ok(())
        };
        let threads = run.threads_for((100 * self.len() + 50 * sampled * stride) as f64);
        Pairs::read_twice(kept.len(), &read, &sample, threads, run)
    }
}

/// The working memory of a search, which serves one leaf after another.
struct Pairer<'a> {
    index: &'a Index,
    radius: f64,
    /// The key of the sum at the radius.
    edge: i32,
    packet: Packet,
    descent: GroupDescent,
    candidates: Vec<Candidate>,
    /// For each candidate, a bit for each member that may be near enough to it.
    near: [u16; CANDIDATES_AT_ONCE + FANOUT],
    /// Sixteen times the number of a candidate, plus such a member.
    hits: Narrow,
    pairs: Vec<Pair>,
}

impl<'a> Pairer<'a> {
    fn new(index: &'a Index, radius: f64) -> Self {
        Self {
            index,
            radius,
            edge: key(index.geometry.sum_at(radius)),
            packet: Packet::new(&index.geometry),
            descent: GroupDescent::default(),
            candidates: vec![Candidate::default(); CANDIDATES_AT_ONCE + FANOUT],
            near: [0; CANDIDATES_AT_ONCE + FANOUT],
            hits: Narrow::default(),
            pairs: Vec::new(),
        }
    }

    /// Shows `reader` the pairs within a leaf, and those between it and later leaves.
    fn pair_up(
        &mut self,
        own: usize,
        reader: PairReader,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let Index { tree, geometry, .. } = self.index;
        let home = tree.leaves.page(own);
        if home.len == 0 {
            return Ok(());
        }
        let ids = std::array::from_fn(|lane| home.link(lane));
        self.packet.take_leaf(geometry, home);
        self.packet.hull.confine(geometry, self.radius);
        let limit = self.packet.hull.reach(self.edge);
        dispatch!(simd::level(), simd => {
            let hull = &self.packet.hull;
            self.descent.descend(simd, tree, 1, checkpoint, #[inline(always)] |_, page, level| {
                let near = keys(simd, geometry.sums(simd, hull, page), page.len).simd_le(limit);
                let is_later = Keys::load_array(simd, *page.links.low).simd_ge(own as i32);
                if level == 1 { near & is_later } else { near }.to_bitmask()
            })?;
            let mut kept = 0;
            while let Some((number, marks)) = self.descent.next_leaf(0) {
                let leaf = tree.leaves.page(number);
                for lane in each_lane(marks) {
                    let sums = self.packet.sums(simd, geometry, leaf, lane);
                    let members = if number == own { lane } else { home.len };
                    self.near[kept] = keys(simd, sums, members).simd_le(limit).to_bitmask() as u16;
                    self.candidates[kept] = Candidate::new(sums, leaf.link(lane), number, lane);
                    kept += 1;
                }
                if kept >= CANDIDATES_AT_ONCE {
                    reader(self.settle(kept, &ids)?, checkpoint)?;
                    kept = 0;
                }
                checkpoint.spend(300)?;
            }
            reader(self.settle(kept, &ids)?, checkpoint)
        })
    }

    /// The pairs of the first `kept` candidates. `ids` are those of the members.
    #[inline(never)]
    fn settle(&mut self, kept: usize, ids: &[i64; FANOUT]) -> Result<&[Pair]> {
        dispatch!(simd::level(), simd => self.hits.list_bits(simd, &self.near[..kept]));
        let Self { index: Index { tree, geometry, .. }, packet, candidates, hits, pairs, .. } =
            self;
        pairs.resize(pairs.len().max(hits.as_slice().len()), Pair::default());
        let (pairs, candidates, radius, mut len) =
            (&mut pairs[..], &candidates[..], self.radius, 0);
        for &hit in hits.as_slice() {
            let (candidate, member) = (&candidates[hit as usize / FANOUT], hit as usize % FANOUT);
            let Match { distance, id } = packet.measure(geometry, &tree.leaves, member, candidate);
            let (ours, theirs) = (ids[member], id as i64);
            if distance <= radius {
                if distance == f64::INFINITY {
                    return Err(Error::Overflow { query: ours as usize, target: id });
                }
                pairs[len] = Pair::new(distance, ours.min(theirs), ours.max(theirs));
                len += 1;
            }
        }
        Ok(&pairs[..len])
    }
}
