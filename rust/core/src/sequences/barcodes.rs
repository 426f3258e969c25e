//! The best and second-best barcode within each read.
//!
//! Idea: each bit of a vector holds one read, and reads of similar length go together. A cursor's
//! counter holds how far the score is above its lowest so far, so at the end the score minus the
//! counter is that lowest.
//! Cost: barcodes × their length × the letters searched in a read steps, for 128 to 512 reads at once.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::alphabet::{Alphabet, Coding, NO_BASE};
use super::chunk::{Chunk, Chunker};
use super::columns::{COLUMN_STEP, Columns, MAX_COLUMNS, OVERREAD};
use super::failure::{Failure, Outcome};
use super::matcher::{Matcher, anchored_len};
use super::pattern::{Class, Pattern};
use super::source::Source;
use super::stream::stream;
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::edit::lanes;
use crate::runtime::{Checkpoint, Run, memory, simd};

const DNA: Alphabet = Alphabet::Dna;
/// Barcodes whose cursors are held at once.
const BARCODES_PER_PASS: usize = 256;
const READS_PER_TASK: usize = 2048;
const MAX_TASK_LETTERS: usize = 1 << 24;
/// With more chance matches than this in a read, the place of the barcode must be given.
const MAX_CHANCE_MATCHES: f64 = 0.1;

/// Where in a strand of a read the barcode lies.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Anywhere, unless chance matches are likely.
    Unknown,
    /// Letters before the barcode count as edits.
    Start,
    /// Letters after the barcode count as edits.
    End,
    /// Within a slice, whose bounds count from the end if they are negative.
    Within(isize, isize),
}

pub struct BarcodeOptions {
    pub limit: usize,
    pub place: Place,
    pub both_strands: bool,
}

/// A barcode, its edits, and whether it was found on the reverse strand. Ties follow this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate(u64);

impl Candidate {
    const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    fn new(distance: u16, barcode: usize, is_reverse: bool) -> Self {
        Self(u64::from(distance) << 48 | (barcode as u64) << 1 | u64::from(is_reverse))
    }

    pub fn distance(self) -> usize {
        (self.0 >> 48) as usize
    }

    pub fn barcode(self) -> usize {
        (self.0 << 16 >> 17) as usize
    }

    pub fn is_reverse(self) -> bool {
        self.0 & 1 == 1
    }
}

#[derive(Clone, Default)]
pub struct BarcodeCall {
    pub best: Option<Candidate>,
    /// The best of the other barcodes, whatever its distance.
    pub runner_up: Option<Candidate>,
    pub span: Range<usize>,
}

/// One call for each read, in batches. It is empty if the read has no barcode within the limit.
///
/// There is at least one barcode. Each holds only IUPAC letters, and at least one.
pub fn assign_barcodes(
    barcodes: &[&[u8]],
    reads: &mut dyn Source,
    options: &BarcodeOptions,
    run: &Run,
) -> Outcome<Vec<Vec<BarcodeCall>>> {
    let caller = run.alone(|checkpoint| Caller::new(barcodes, options, checkpoint))?;
    let letters = reads.size();
    let threads = run.threads_for(letters as f64 * (barcodes.len() * caller.longest) as f64 / 50.0);
    // Where the barcodes are many, even a few reads must be shared out.
    let count = if barcodes.len() > BARCODES_PER_PASS { 512 } else { READS_PER_TASK };
    let mut chunker = Chunker::new(reads);
    let mut next_task = || {
        let Some(chunk) = chunker.next_whole(count, MAX_TASK_LETTERS)? else { return Ok(None) };
        if options.place == Place::Unknown && chunk.pieces[0].record == 0 {
            caller.refuse_chance_matches(chunk.letters.len() / chunk.pieces.len())?;
        }
        Ok(Some((chunk, chunker.source.share_read())))
    };
    stream(run, threads, letters, &mut next_task, |chunk, checkpoint| {
        caller.call(&chunk, checkpoint).map(Some)
    })
}

/// The letters of a read that are searched on one strand, in the order in which they are.
#[derive(Clone, Copy)]
struct Window<'a> {
    codes: &'a [u8],
    /// The place of the lowest of them in the read.
    offset: usize,
    is_backwards: bool,
    is_reverse: bool,
}

impl Window<'_> {
    #[inline(always)]
    fn code(&self, place: usize) -> usize {
        let code = self.codes[if self.is_backwards { self.codes.len() - 1 - place } else { place }];
        if self.is_reverse { DNA.complement(code.into()) } else { code.into() }
    }

    /// Fills `into` with the codes from `start` on, and then with one that matches nothing.
    #[inline(always)]
    fn copy(&self, start: usize, into: &mut [u8]) {
        let (len, start) = (self.codes.len(), start.min(self.codes.len()));
        let (into, padding) = into.split_at_mut(into.len().min(len - start));
        padding.fill(NO_BASE);
        if self.is_backwards {
            into.iter_mut()
                .zip(self.codes[..len - start].iter().rev())
                .for_each(|(to, &code)| *to = code);
        } else {
            into.copy_from_slice(&self.codes[start..][..into.len()]);
        }
        if self.is_reverse {
            into.iter_mut().for_each(|code| *code = code.reverse_bits() >> 4);
        }
    }
}

struct Caller<'a> {
    options: &'a BarcodeOptions,
    /// For `Place::End` they are reversed, as the windows are.
    barcodes: Vec<(Pattern, Vec<Class>)>,
    longest: usize,
    is_anchored: bool,
    strands: &'static [bool],
}

impl<'a> Caller<'a> {
    fn new(
        letters: &[&[u8]],
        options: &'a BarcodeOptions,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        memory::require(letters.iter().map(|letters| Pattern::bytes(&DNA, letters.len())).sum())?;
        let mut barcodes = Vec::with_capacity(letters.len());
        for letters in letters {
            let mut codes: Vec<_> = letters.iter().map(|&letter| DNA.code(letter)).collect();
            if options.place == Place::End {
                codes.reverse();
            }
            let classes = codes.iter().map(|&code| Class::of(&DNA, code)).collect();
            barcodes.push((Pattern::new(&DNA, codes), classes));
            checkpoint.spend(100 * letters.len())?;
        }
        Ok(Self {
            options,
            barcodes,
            longest: letters.iter().map(|letters| letters.len()).max().unwrap_or(0),
            is_anchored: matches!(options.place, Place::Start | Place::End),
            strands: &[false, true][..1 + usize::from(options.both_strands)],
        })
    }

    /// Estimates the occurrences in a random read: each edit has about six forms at each letter.
    fn refuse_chance_matches(&self, read_len: usize) -> Outcome<()> {
        let chance = |(barcode, _): &(Pattern, _)| {
            let exact: f64 =
                barcode.codes.iter().map(|code| (f64::from(code.count_ones()) / 4.0).ln()).sum();
            let forms =
                |edit: usize| (6.0 * (barcode.len() - edit) as f64 / (edit + 1) as f64).ln();
            let near: f64 = (0..barcode.edits_within(self.options.limit)).map(forms).sum();
            (exact + near).exp().min(1.0) * (read_len + 1).saturating_sub(barcode.len()) as f64
        };
        let expected = self.strands.len() as f64 * self.barcodes.iter().map(chance).sum::<f64>();
        // In a read that is little more than its barcode, knowing the place would not help.
        if expected > MAX_CHANCE_MATCHES && read_len > 3 * self.longest {
            return Err(Failure::ChanceMatches(expected));
        }
        Ok(())
    }

    fn window<'r>(&self, read: &'r [u8], is_reverse: bool) -> Window<'r> {
        let len = read.len();
        let bound =
            |at: isize| if at < 0 { len.saturating_add_signed(at) } else { len.min(at as usize) };
        // An occurrence of over twice a barcode's length has more edits than an empty one.
        let (start, end) = match self.options.place {
            Place::Unknown => (0, len),
            Place::Start => (0, len.min(2 * self.longest)),
            Place::End => (len.saturating_sub(2 * self.longest), len),
            Place::Within(start, end) => (bound(start), bound(end).max(bound(start))),
        };
        let span = if is_reverse { len - end..len - start } else { start..end };
        let is_backwards = is_reverse != (self.options.place == Place::End);
        Window { offset: span.start, codes: &read[span], is_backwards, is_reverse }
    }

    fn call(&self, chunk: &Chunk<u8>, checkpoint: &mut Checkpoint) -> Outcome<Vec<BarcodeCall>> {
        let (codes, level) = (chunk.encode(&DNA, 0)?, simd::level());
        let mut order: Vec<_> =
            chunk.pieces.iter().map(|piece| &codes[piece.letters.clone()]).enumerate().collect();
        order.sort_by_key(|(_, read)| read.len());
        let mut calls = memory::filled(BarcodeCall::default(), order.len())?;
        for reads in order.chunks(lanes(level)) {
            let windows_on = |&is_reverse: &bool| {
                reads.iter().map(|(_, read)| self.window(read, is_reverse)).collect()
            };
            let windows: Vec<Vec<_>> = self.strands.iter().map(windows_on).collect();
            let [best, second] = dispatch!(level, simd => self.rank(simd, &windows, checkpoint))?;
            for (lane, &(row, _)) in reads.iter().enumerate() {
                let (best, second) = (best[lane], second[lane]);
                let (barcode, _) = &self.barcodes[best.barcode()];
                if best.distance() <= barcode.edits_within(self.options.limit) {
                    let window = &windows[usize::from(best.is_reverse())][lane];
                    let span = self.locate(barcode, best.distance(), window);
                    let runner_up = (second != Candidate::NONE).then_some(second);
                    calls[row] = BarcodeCall { best: Some(best), runner_up, span };
                    checkpoint.spend(window.codes.len() * (10 + barcode.len() / 8))?;
                }
            }
        }
        Ok(calls)
    }

    /// The best and the second-best candidate of each read, given its window on each strand.
    #[inline(always)]
    fn rank<S: Simd>(
        &self,
        simd: S,
        windows: &[Vec<Window>],
        checkpoint: &mut Checkpoint,
    ) -> Result<[Vec<Candidate>; 2]> {
        let lanes = Columns::<S>::LANES;
        let (mut best, mut second) = (vec![Candidate::NONE; lanes], vec![Candidate::NONE; lanes]);
        for pass in blocks(0..self.barcodes.len(), BARCODES_PER_PASS) {
            let mut lowest = Vec::new();
            for windows in windows {
                lowest.push(self.lowest_scores(
                    simd,
                    &self.barcodes[pass.clone()],
                    windows,
                    checkpoint,
                )?);
            }
            // With one strand these are the same, and the forward strand wins the tie.
            let on_strands =
                lowest[0].chunks_exact(lanes).zip(lowest[lowest.len() - 1].chunks_exact(lanes));
            for (barcode, (forward, reverse)) in pass.zip(on_strands) {
                for (((best, second), &forward), &reverse) in
                    best.iter_mut().zip(&mut second).zip(forward).zip(reverse)
                {
                    let offer = Candidate::new(forward.min(reverse), barcode, reverse < forward).0;
                    (best.0, second.0) = (best.0.min(offer), second.0.min(best.0.max(offer)));
                }
            }
        }
        Ok([best, second])
    }

    /// For each barcode, its least edits in each lane's window.
    #[inline(always)]
    fn lowest_scores<S: Simd>(
        &self,
        simd: S,
        barcodes: &[(Pattern, Vec<Class>)],
        windows: &[Window],
        checkpoint: &mut Checkpoint,
    ) -> Result<Vec<u16>> {
        let (mut columns, mut cursors, lanes) =
            (Columns::new(simd), Vec::new(), Columns::<S>::LANES);
        let width = windows
            .iter()
            .map(|window| window.codes.len())
            .max()
            .unwrap_or(0)
            .next_multiple_of(COLUMN_STEP);
        memory::require(barcodes.len() * self.longest * lanes / 4)?;
        for (_, classes) in barcodes {
            let own_width = if self.is_anchored {
                (2 * classes.len()).next_multiple_of(COLUMN_STEP)
            } else {
                width
            };
            cursors.push((
                columns.cursor(classes, 0, self.is_anchored),
                own_width.min(width),
                classes.len(),
            ));
        }
        let stride = width.min(MAX_COLUMNS);
        let mut bytes = vec![NO_BASE; lanes * stride + OVERREAD];
        for block in blocks(0..width, MAX_COLUMNS) {
            for (stretch, window) in bytes.chunks_exact_mut(stride).zip(windows) {
                window.copy(block.start, stretch);
            }
            columns.load(&bytes, stride, block.len());
            for (cursor, width, len) in &mut cursors {
                columns.advance(
                    cursor,
                    width.saturating_sub(block.start),
                    #[inline(always)]
                    |_, counter| {
                        let is_new_low = counter[counter.len() - 1];
                        for plane in counter {
                            *plane &= !is_new_low;
                        }
                    },
                );
                checkpoint.spend(2 * block.len() * *len)?;
            }
        }
        let (mut all, mut lowest) = (Vec::with_capacity(barcodes.len() * lanes), Vec::new());
        for (cursor, width, _) in cursors {
            columns.baselines(cursor, width, &mut lowest);
            all.extend_from_slice(&lowest[..lanes]);
        }
        Ok(all)
    }

    /// The window's first occurrence with `edits`, which is the least that it allows, in the read.
    fn locate(&self, barcode: &Pattern, edits: usize, window: &Window) -> Range<usize> {
        let len = window.codes.len();
        let codes = (0..len).map(|place| window.code(place));
        let (start, end) = if self.is_anchored {
            (0, anchored_len(&barcode.forward, edits, codes))
        } else {
            let mut matcher = Matcher::new(&barcode.forward, false);
            let mut scores = codes.map(|code| matcher.advance(code));
            let first =
                scores.position(|score| score == edits).expect("some end has this score") + 1;
            let end = first + scores.take_while(|&score| edits > 0 && score == edits).count();
            let before = (0..end).rev().map(|place| window.code(place));
            (end - anchored_len(&barcode.backward, edits, before), end)
        };
        let (start, end) =
            if window.is_backwards { (len - end, len - start) } else { (start, end) };
        window.offset + start..window.offset + end
    }
}
