//! The best and second-best barcode within each read.
//!
//! Idea: reads of similar length share a sweep. Each cursor's counter holds how far the score is
//! above its lowest so far, so at the end the score minus the counter is that lowest.
//! Cost: barcodes × their length × the length of a read steps, for 128 to 512 reads at once.

use fearless_simd::{Simd, dispatch};

use super::dna;
use super::matcher::Matcher;
use super::pattern::Pattern;
use super::sweep::{COLUMN_STEP, Columns, MAX_COLUMNS};
use crate::data::Strings;
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::edit::lanes;
use crate::runtime::{Checkpoint, Run, simd};

/// Patterns whose cursors are held at once.
const PATTERNS_PER_PASS: usize = 512;

/// A barcode, its edits, and whether it was found on the reverse strand. Ties follow this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate {
    pub distance: u16,
    pub barcode: usize,
    pub is_reverse: bool,
}

#[derive(Clone, Default)]
pub struct BarcodeCall {
    pub best: Option<Candidate>,
    /// The best of the other barcodes, whatever its distance.
    pub runner_up: Option<Candidate>,
    pub span: (usize, usize),
}

impl BarcodeCall {
    /// Candidates come in order of barcode, then strand.
    #[inline]
    fn offer(&mut self, candidate: Candidate) {
        let is_rival = self.best.is_some_and(|best| best.barcode != candidate.barcode);
        if self.best.is_none_or(|best| candidate < best) {
            let beaten = self.best.replace(candidate);
            self.runner_up = if is_rival { beaten } else { self.runner_up };
        } else if is_rival && self.runner_up.is_none_or(|runner_up| candidate < runner_up) {
            self.runner_up = Some(candidate);
        }
    }
}

/// One call for each read. It is empty if the read is missing, or has no barcode within `limit`.
///
/// There is at least one barcode. Each holds only IUPAC letters, and at least one.
pub fn assign_barcodes(
    barcodes: &Strings,
    reads: &Strings,
    limit: usize,
    both_strands: bool,
    run: &Run,
) -> Result<Vec<BarcodeCall>> {
    let patterns: Vec<_> = (0..barcodes.count())
        .flat_map(|row| Pattern::strands(&codes_of(barcodes, row), both_strands))
        .collect();
    let mut order: Vec<_> = (0..reads.count()).filter(|&row| reads.len_of(row).is_some()).collect();
    order.sort_by_key(|&row| std::cmp::Reverse(reads.len_of(row)));
    let (level, mut sorted) = (simd::level(), vec![BarcodeCall::default(); order.len()]);
    let threads = run.threads_for(barcodes.total_len() as f64 * reads.total_len() as f64 / 50.0);
    let tasks = order.chunks(lanes(level)).zip(sorted.chunks_mut(lanes(level)));
    let strands = 1 + usize::from(both_strands);
    run.each(threads, tasks.len(), tasks, |(rows, calls), checkpoint| {
        let reads: Vec<_> = rows.iter().map(|&row| codes_of(reads, row)).collect();
        for pass in blocks(0..patterns.len(), PATTERNS_PER_PASS) {
            let candidate = |number: usize, distance| Candidate { distance, barcode: (pass.start + number) / strands, is_reverse: number % strands == 1 };
            dispatch!(level, simd => rank(simd, &patterns[pass.clone()], &reads, candidate, calls, checkpoint))?;
        }
        for (call, read) in calls.iter_mut().zip(&reads) {
            let pattern = |best: Candidate| &patterns[best.barcode * strands + usize::from(best.is_reverse)];
            match call.best.filter(|&best| usize::from(best.distance) <= limit.min(pattern(best).len() - 1)) {
                Some(best) => call.span = locate(pattern(best), best.distance.into(), read),
                None => *call = BarcodeCall::default(),
            }
            checkpoint.spend(20 * read.len())?;
        }
        Ok(())
    })?;
    let mut calls = vec![BarcodeCall::default(); reads.count()];
    order.into_iter().zip(sorted).for_each(|(row, call)| calls[row] = call);
    Ok(calls)
}

fn codes_of(strings: &Strings, row: usize) -> Vec<u8> {
    let mut symbols = Vec::new();
    strings.read(row, &mut symbols);
    dna::codes(&symbols)
}

/// Offers every pattern to the call of every read. The first read is the longest.
#[inline(always)]
fn rank<S: Simd>(
    simd: S,
    patterns: &[Pattern],
    reads: &[Vec<u8>],
    candidate: impl Fn(usize, u16) -> Candidate,
    calls: &mut [BarcodeCall],
    checkpoint: &mut Checkpoint,
) -> Result<()> {
    let (mut columns, mut cursors) = (Columns::new(simd), Vec::new());
    for pattern in patterns {
        cursors.push(columns.cursor(&pattern.classes, 0));
    }
    let mut bytes = vec![0; Columns::<S>::LANES * MAX_COLUMNS];
    for block in blocks(0..reads[0].len().next_multiple_of(COLUMN_STEP), MAX_COLUMNS) {
        // Padding matches nothing, so it cannot lower a score.
        bytes.fill(dna::INVALID);
        for (piece, read) in bytes.chunks_exact_mut(MAX_COLUMNS).zip(reads) {
            let codes = &read[block.start.min(read.len())..block.end.min(read.len())];
            piece[..codes.len()].copy_from_slice(codes);
        }
        columns.load(&bytes, MAX_COLUMNS, block.len());
        for (cursor, pattern) in cursors.iter_mut().zip(patterns) {
            columns.advance(
                cursor,
                #[inline(always)]
                |_, counter| {
                    let is_new_low = counter[counter.len() - 1];
                    for plane in counter {
                        *plane &= !is_new_low;
                    }
                },
            );
            checkpoint.spend(2 * MAX_COLUMNS * pattern.len())?;
        }
    }
    let mut lowest = Vec::new();
    for (number, cursor) in cursors.into_iter().enumerate() {
        columns.baselines(cursor, &mut lowest);
        for (call, &distance) in calls.iter_mut().zip(&lowest) {
            if call.runner_up.is_none_or(|runner_up| distance < runner_up.distance) {
                call.offer(candidate(number, distance));
            }
        }
    }
    Ok(())
}

/// The first occurrence with `edits`, which is the least that the read allows.
fn locate(pattern: &Pattern, edits: usize, read: &[u8]) -> (usize, usize) {
    let mut matcher = Matcher::new(pattern);
    let mut scores = read.iter().map(|&code| matcher.advance(code.into()));
    let first = scores.position(|score| score == edits).expect("the sweep found this score") + 1;
    let end =
        first + if edits == 0 { 0 } else { scores.take_while(|&score| score == edits).count() };
    (end - Matcher::span(pattern, edits, read[..end].iter().rev().map(|&code| code.into())), end)
}
