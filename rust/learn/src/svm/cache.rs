//! The rows of one problem's kernel matrix: computed eight at a time, and cached within a budget.
//!
//! The columns are cut into shards. Each shard owns its patterns and its piece of every cached row,
//! so threads share nothing that they write. Sums are taken in the same order whether a row was
//! cached or not, so neither the budget nor the threads affect a result.

use crate::vectors::Vectors;
use fearless_simd::dispatch;
use patternkit_core::error::Result;
use patternkit_core::kernels::vector::panel::{LANES, Line};
use patternkit_core::runtime::simd;

use super::dual::Dual;
use super::kernel::{Kernel, Packed, add_scaled};
use super::threads::Threads;

/// From this many features on, a value costs much more to compute than to store.
pub const COSTLY_DEPTH: usize = 64;

/// Cheaper values are computed faster than they can be stored beyond the CPU's own cache.
const MOST_CHEAP_BYTES: usize = 16 << 20;
/// The bytes that the allocator and a `Vec` add to a piece of a cached row.
const PIECE_OVERHEAD: usize = 64;

pub struct KernelRows<'a> {
    kernel: &'a Kernel,
    data: &'a Vectors<'a>,
    shards: Vec<Shard<'a>>,
    shard_len: usize,
    slot_of: Vec<Option<usize>>,
    /// The variable in each slot, and the time of its last use.
    occupants: Vec<(usize, u64)>,
    capacity: usize,
    clock: u64,
}

struct Shard<'a> {
    patterns: Packed<'a>,
    /// A piece of a row for each slot.
    cached: Vec<Vec<Line>>,
}

#[derive(Clone, Copy)]
enum Source {
    Cached { slot: usize },
    Computed { number: usize, keep_in: Option<usize> },
}

impl<'a> KernelRows<'a> {
    pub fn new(kernel: &'a Kernel, data: &'a Vectors<'a>, dual: &Dual, budget: usize) -> Self {
        let shard_len = kernel.block_len(data);
        let shard =
            |rows: &[usize]| Shard { patterns: kernel.pack(data, rows.into()), cached: vec![] };
        let budget = match kernel.depth(data) {
            0 => 0,
            1..COSTLY_DEPTH => budget.min(MOST_CHEAP_BYTES),
            _ => budget,
        };
        let capacity =
            budget / (8 * dual.beta.len() + PIECE_OVERHEAD * dual.len().div_ceil(shard_len));
        Self {
            kernel,
            data,
            shards: dual.rows.chunks(shard_len).map(shard).collect(),
            shard_len,
            slot_of: vec![None; dual.len()],
            occupants: vec![],
            capacity: capacity.min(dual.len()),
            clock: 0,
        }
    }

    /// Fills `matrix` with the kernel values among some of the variables.
    pub fn among(
        &self,
        dual: &Dual,
        members: &[usize],
        matrix: &mut Vec<Line>,
        threads: &mut Threads,
    ) -> Result<()> {
        let lines = members.len().div_ceil(LANES);
        matrix.clear();
        matrix.resize(members.len() * lines, [0.0; LANES]);
        let place =
            |&member: &usize| (&self.shards[member / self.shard_len], member % self.shard_len);
        let places: Vec<_> = members.iter().map(place).collect();
        let (mut missing, mut outs) = (vec![], vec![]);
        for (&member, out) in members.iter().zip(matrix.chunks_exact_mut(lines)) {
            let Some(slot) = self.slot_of[member] else {
                missing.push(dual.rows[member]);
                outs.push(out);
                continue;
            };
            for (value, &(shard, offset)) in out.as_flattened_mut().iter_mut().zip(&places) {
                *value = shard.cached[slot].as_flattened()[offset];
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let cycles = missing.len() * members.len() * self.kernel.cycles(self.data);
        let own = self.kernel.pack(self.data, missing);
        let others = self.kernel.pack(self.data, dual.rows_of(members.iter().copied()));
        threads.each(cycles, outs.chunks_mut(LANES).enumerate(), |(panel, outs)| {
            let mut fresh = vec![[0.0; LANES]; LANES * lines];
            self.kernel.cross(&own, panel, &others, &mut fresh);
            for (out, row) in outs.iter_mut().zip(fresh.chunks_exact(lines)) {
                out.copy_from_slice(row);
            }
        })
    }

    /// Updates every residual, given how much some variables have risen.
    pub fn apply(
        &mut self,
        dual: &mut Dual,
        rises: &[(usize, f64)],
        threads: &mut Threads,
    ) -> Result<()> {
        let (sources, missing) = self.assign_slots(dual, rises);
        let cycles = dual.len() * (rises.len() + missing.len() * self.kernel.cycles(self.data));
        let (kernel, own) = (self.kernel, self.kernel.pack(self.data, missing));
        let slots = self.occupants.len();
        let residuals = dual.residual.as_chunks_mut().0.chunks_mut(self.shard_len / LANES);
        threads.each(cycles, self.shards.iter_mut().zip(residuals), |(shard, residuals)| {
            let lines = residuals.len();
            shard.cached.resize(slots, vec![]);
            let mut fresh = vec![[0.0; LANES]; LANES * lines];
            dispatch!(simd::level(), simd => for (&source, &(_, rise)) in sources.iter().zip(rises) {
                let row = match source {
                    Source::Cached { slot } => &shard.cached[slot][..],
                    Source::Computed { number, keep_in } => {
                        if number % LANES == 0 {
                            kernel.cross(&own, number / LANES, &shard.patterns, &mut fresh);
                        }
                        let row = &fresh[number % LANES * lines..][..lines];
                        if let Some(slot) = keep_in {
                            row.clone_into(&mut shard.cached[slot]);
                        }
                        row
                    }
                };
                add_scaled(simd, residuals, -rise, row);
            });
        })
    }

    /// Where each wanted row will come from, and the rows of the data that have to be computed.
    fn assign_slots(&mut self, dual: &Dual, wanted: &[(usize, f64)]) -> (Vec<Source>, Vec<usize>) {
        // A variable that has reached a bound seldom moves again, so a cheap row is not kept for
        // it.
        let is_costly = self.kernel.depth(self.data) >= COSTLY_DEPTH;
        let is_worth_keeping = |variable| is_costly || dual.is_free(variable);
        self.clock += 1;
        for slot in wanted.iter().filter_map(|&(variable, _)| self.slot_of[variable]) {
            self.occupants[slot].1 = self.clock;
        }
        let mut idle: Vec<usize> =
            (0..self.occupants.len()).filter(|&slot| self.occupants[slot].1 < self.clock).collect();
        idle.sort_by_cached_key(|&slot| {
            let (variable, last_used) = self.occupants[slot];
            std::cmp::Reverse((is_worth_keeping(variable), last_used))
        });
        let (mut sources, mut missing) = (vec![], vec![]);
        for &(variable, _) in wanted {
            if let Some(slot) = self.slot_of[variable] {
                sources.push(Source::Cached { slot });
                continue;
            }
            let has_spare =
                idle.last().is_some_and(|&slot| !is_worth_keeping(self.occupants[slot].0));
            let keep_in = if !is_worth_keeping(variable) {
                None
            } else if !has_spare && self.occupants.len() < self.capacity {
                self.occupants.push((variable, self.clock));
                Some(self.occupants.len() - 1)
            } else {
                idle.pop().inspect(|&slot| {
                    self.slot_of[self.occupants[slot].0] = None;
                    self.occupants[slot] = (variable, self.clock);
                })
            };
            self.slot_of[variable] = keep_in;
            sources.push(Source::Computed { number: missing.len(), keep_in });
            missing.push(dual.rows[variable]);
        }
        (sources, missing)
    }
}
