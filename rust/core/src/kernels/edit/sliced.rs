//! Distances from one query to a whole group of strings, one string in each bit of a vector.
//!
//! Idea: a cell is a Boolean function of a few bits (see `cell`). Giving every string one bit
//! position evaluates 128 to 512 tables at once, with no additions, no shifts and no bits lost to
//! padding a string to a word.
//! Source: bit-slicing in the manner of Biham (1997).
//! Cost: one cell step for each cell of the band that the limit allows.

use fearless_simd::prelude::*;

use super::band::Band;
use super::bits::{Bits, add_up, to_numbers};
use super::cell::cross;
use super::costs::Steps;
use super::packed::Group;
use crate::error::Result;
use crate::runtime::Checkpoint;

const MISMATCH_CACHE_BYTES: usize = 1 << 21;
const NO_SLOT: u32 = u32::MAX;

/// The memory that the kernel works in.
pub struct Slicer<S: Simd> {
    simd: S,
    /// Rows of `longest` vectors: which strings differ from one symbol at each position.
    mismatches: Vec<Bits<S>>,
    slot_of_code: Vec<u32>,
    cached_codes: Vec<u32>,
    /// For each column, the planes of the horizontal difference under the last row.
    across: Vec<Bits<S>>,
    /// For each column, whether its last cell rose, and whether it mismatched.
    last_row: Vec<[Bits<S>; 2]>,
}

impl<S: Simd> Slicer<S> {
    pub const LANES: usize = S::u8s::LEN * 8;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let (mismatches, slot_of_code, cached_codes, across, last_row) = Default::default();
        Self { simd, mismatches, slot_of_code, cached_codes, across, last_row }
    }

    /// Must be called before the first query of each group.
    #[inline(always)]
    pub fn start_group(&mut self, alphabet_len: usize) {
        self.forget();
        self.slot_of_code.resize(alphabet_len, NO_SLOT);
    }

    #[inline(always)]
    fn forget(&mut self) {
        for code in self.cached_codes.drain(..) {
            self.slot_of_code[code as usize] = NO_SLOT;
        }
    }

    /// Writes `LANES` distances, in steps. One that is above the band's limit may be too high.
    #[inline(always)]
    pub fn count(
        &mut self,
        job: Job,
        counts: &mut [u16],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let steps = job.steps;
        match (steps.insert + steps.delete, steps.substitute, steps.transposes) {
            (2, 1, false) => self.run::<2, 1, false, 4>(job, counts, checkpoint),
            (2, 1, true) => self.run::<2, 1, true, 2>(job, counts, checkpoint),
            // Without substitutions H is 0 or 2, so one plane holds its half.
            (2, ..) => self.run::<1, 1, false, 4>(job, counts, checkpoint),
            (3, ..) => self.run::<3, 3, false, 2>(job, counts, checkpoint),
            _ => self
                .run::<{ Steps::MAX_RANGE as usize }, { Steps::MAX_RANGE as usize }, false, 1>(
                    job, counts, checkpoint,
                ),
        }
    }

    /// `ROWS` rows advance together, with their vertical differences in registers.
    #[inline(always)]
    fn run<const R: usize, const DEAREST: usize, const TRANSPOSES: bool, const ROWS: usize>(
        &mut self,
        job: Job,
        counts: &mut [u16],
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (Job { steps, group, query, .. }, zero) = (job, Bits::<S>::splat(self.simd, 0));
        self.across.clear();
        self.across.resize(R * group.longest, !zero);
        if TRANSPOSES {
            self.last_row.clear();
            self.last_row.resize(group.longest, [zero, !zero]);
        }
        let mut done = 0;
        while done + ROWS <= query.len() {
            self.advance::<R, DEAREST, TRANSPOSES, ROWS>(job, done);
            done += ROWS;
            checkpoint.spend(8 * group.longest)?;
        }
        if ROWS > 2 && done + 2 <= query.len() {
            self.advance::<R, DEAREST, TRANSPOSES, 2>(job, done);
            done += 2;
        }
        if ROWS > 1 && done < query.len() {
            self.advance::<R, DEAREST, TRANSPOSES, 1>(job, done);
        }
        // Past the end of a string, its differences are set to zero.
        let reaches = group.reaches.chunks_exact(Bits::<S>::LEN);
        for (planes, reaches) in
            self.across.as_chunks_mut::<R>().0[group.shortest..].iter_mut().zip(reaches)
        {
            let reaches = Bits::<S>::from_slice(self.simd, reaches);
            for (t, plane) in (0..).zip(planes) {
                *plane =
                    if R > 1 && t < steps.delete { *plane | !reaches } else { *plane & reaches };
            }
        }
        // The last row starts at the cost of deleting the query, and each column adds H − delete.
        let mut planes = [[zero; 8]; 2];
        add_up::<S>(&mut self.across, planes.as_flattened_mut());
        let offset = (query.len() as u16)
            .wrapping_sub(group.longest as u16)
            .wrapping_mul(steps.delete.into());
        to_numbers::<S>(&mut planes, R * group.longest, if R > 1 { offset } else { 0 }, counts);
        if R == 1 {
            for (count, &len) in counts.iter_mut().zip(&group.lens) {
                *count = 2 * *count + query.len() as u16 - len;
            }
        }
        checkpoint.spend(200)
    }

    /// Moves the horizontal differences down by `N` rows.
    #[inline(always)]
    fn advance<const R: usize, const DEAREST: usize, const TRANSPOSES: bool, const N: usize>(
        &mut self,
        job: Job,
        done: usize,
    ) {
        let (Job { steps, group, query, band }, zero) = (job, Bits::<S>::splat(self.simd, 0));
        if self.cached_codes.len() * group.longest * S::u8s::LEN > MISMATCH_CACHE_BYTES {
            self.forget();
        }
        let mut span = band.columns(done..done + N);
        if TRANSPOSES {
            // A transposition on the band's edge looks one column beyond it.
            span = span.start.saturating_sub(1)..group.longest.min(span.end + 1);
        }
        let mut starts = [0; N];
        for (start, &code) in starts.iter_mut().zip(&query[done..][..N]) {
            let slot = self.slot_of_code[code as usize];
            *start = if slot == NO_SLOT { self.compare(group, code) } else { slot as usize }
                + span.start;
        }
        let across = &mut self.across.as_chunks_mut::<R>().0[span.clone()];
        let last_row =
            if TRANSPOSES { &mut self.last_row[span.start..][..across.len()] } else { &mut [] };
        let mut mismatches = [&self.mismatches[..0]; N];
        for (row, start) in mismatches.iter_mut().zip(starts) {
            *row = &self.mismatches[start..][..across.len()];
        }
        let mut is_priced = [!zero; DEAREST];
        for (t, plane) in (0..).zip(&mut is_priced) {
            *plane = if R > 2 && t > 0 && t >= steps.substitute { zero } else { !zero };
        }
        let mut down = [[zero; R]; N];
        // For each row: the cell up and to the left rose, and the cell to the left matched.
        let mut may_swap = [zero; N];
        for column in 0..across.len() {
            let mut above = across[column];
            let [mut rose, mut mismatched] = if TRANSPOSES { last_row[column] } else { [zero; 2] };
            for row in 0..N {
                let mismatch = mismatches[row][column];
                let mut dearer = is_priced;
                for plane in &mut dearer {
                    *plane &= mismatch;
                }
                if TRANSPOSES {
                    dearer[0] &= !(may_swap[row] & !mismatched);
                    may_swap[row] = rose & !mismatch;
                }
                (rose, mismatched) =
                    (cross::<S, R, DEAREST>(dearer, &mut above, &mut down[row]), mismatch);
            }
            across[column] = above;
            if TRANSPOSES {
                last_row[column] = [rose, mismatched];
            }
        }
    }

    /// Adds to the cache the row of mismatches with one code, and returns where it starts.
    #[inline(never)]
    fn compare(&mut self, group: &Group, code: u32) -> usize {
        self.simd.vectorize(
            #[inline(always)]
            || self.compare_planes(group, code),
        )
    }

    #[inline(always)]
    fn compare_planes(&mut self, group: &Group, code: u32) -> usize {
        let (simd, words) = (self.simd, Bits::<S>::LEN);
        let start = self.cached_codes.len() * group.longest;
        self.slot_of_code[code as usize] = start as u32;
        self.cached_codes.push(code);
        // A code too long for the group's planes was first seen in another group.
        let is_foreign = u64::from(code) >> group.depth != 0;
        let initial = Bits::<S>::splat(simd, if is_foreign { !0 } else { 0 });
        self.mismatches.resize(self.mismatches.len().max(start + group.longest), initial);
        let mut wanted = [0; 32];
        for (bit, wanted) in wanted[..group.depth].iter_mut().enumerate() {
            *wanted = u64::from(code >> bit & 1).wrapping_neg();
        }
        for (mismatch, planes) in
            self.mismatches[start..].iter_mut().zip(group.planes.chunks_exact(group.depth * words))
        {
            let mut differs = initial;
            for (plane, &wanted) in planes.chunks_exact(words).zip(&wanted) {
                differs |= Bits::<S>::from_slice(simd, plane) ^ wanted;
            }
            *mismatch = differs;
        }
        start
    }
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub steps: Steps,
    pub group: &'a Group,
    pub query: &'a [u32],
    pub band: Band,
}
