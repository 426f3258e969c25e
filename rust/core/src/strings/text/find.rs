//! Every locally best occurrence of a pattern in a long text.
//!
//! Idea: each end position has a score, the least edits of an occurrence that ends there. A hit is
//! the last end of a valley in those scores, or any end that scores 0. The sweep screens the text
//! with the pattern's tail, which must be within the limit wherever the whole is; the matcher
//! scores the ends that pass.
//! Cost: about (3 × limit + 11) × 8 vector operations for each 128 to 512 symbols.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::{dispatch, prelude::*};
use rustc_hash::FxHashMap;

use super::chunk::{Chunk, Coding, Text};
use super::dna;
use super::matcher::Matcher;
use super::pattern::Pattern;
use super::sweep::{COLUMN_STEP, Columns, MAX_COLUMNS};
use crate::data::Symbol;
use crate::error::{Error, Result};
use crate::kernels::blocks;
use crate::kernels::edit::bits::Bits;
use crate::runtime::{Checkpoint, Run, simd};
use crate::search::matches_fit;

/// A chunk stays in the second-level cache. Its pieces start an odd number of cache lines apart.
const CHUNK_LEN: usize = 256 * 15 * 64 - 1024;
const CHUNKS_PER_TASK: usize = 4;
/// Shorter text is not worth transposing.
const MIN_SWEPT_LEN: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub start: usize,
    pub end: usize,
    pub distance: usize,
    pub is_reverse: bool,
}

/// The hits of one strand in one chunk.
#[derive(Default)]
struct Valleys {
    /// The end of a level stretch that began before the chunk: a hit if the scores fell into it.
    doubtful: Option<Hit>,
    hits: Vec<Hit>,
    /// Whether the last change of score was a fall, if there was any change.
    has_fallen: Option<bool>,
}

/// The hits in order of position. `strands` is 0 for plain text, and for DNA 1 or 2.
///
/// The pattern is not empty, and for DNA holds only IUPAC letters.
pub fn find(
    pattern: &[Symbol],
    text: Text,
    limit: usize,
    strands: usize,
    run: &Run,
) -> Result<Vec<Hit>> {
    let (coding, patterns) = prepare(pattern, text, strands);
    // With as many edits as it has symbols, a pattern matches nothing at all, everywhere.
    let limit = limit.min(pattern.len() - 1);
    let tail = pattern.len().min(3 * limit + 11);
    let chunk_len = CHUNK_LEN.max(1024 * tail);
    let chunks = blocks(0..text.len(), chunk_len);
    let threads = run.threads_for((text.len() * patterns.len() * (tail + 30)) as f64 / 100.0);
    let per_task = (chunks.len() / (4 * threads)).clamp(1, CHUNKS_PER_TASK);
    let mut found: Vec<_> = chunks.map(|own| (own, Vec::new())).collect();
    let total = AtomicUsize::new(0);
    let tasks = found.chunks_mut(per_task);
    run.each(threads, tasks.len(), tasks, |task, checkpoint| {
        let mut chunk = Chunk::default();
        for (own, valleys) in task {
            chunk.read(text, &coding, own.clone(), pattern.len() + limit + 1);
            let ends = match chunk.len {
                ..MIN_SWEPT_LEN => vec![(1..=chunk.len).collect(); patterns.len()],
                _ => dispatch!(simd::level(), simd => screen(simd, &mut chunk, &patterns, tail, limit, checkpoint))?,
            };
            for (strand, (pattern, ends)) in patterns.iter().zip(ends).enumerate() {
                let scorer = Scorer { chunk: &chunk, pattern, limit, is_reverse: strand == 1, is_last: own.end == text.len() };
                let own = scorer.valleys(&ends, checkpoint)?;
                let at_least = total.fetch_add(own.hits.len(), Relaxed) + own.hits.len();
                // Joined and then tabulated, a hit takes twice the room of a match.
                if at_least > CHUNK_LEN && !matches_fit(2 * at_least) {
                    return Err(Error::TooManyMatches { at_least });
                }
                valleys.push(own);
            }
        }
        Ok(())
    })?;

    let (mut hits, mut has_fallen) = (Vec::new(), [false; 2]);
    for (_, strands) in found {
        for (valleys, has_fallen) in strands.into_iter().zip(&mut has_fallen) {
            hits.extend(valleys.doubtful.filter(|_| *has_fallen).into_iter().chain(valleys.hits));
            *has_fallen = valleys.has_fallen.unwrap_or(*has_fallen);
        }
    }
    hits.sort();
    Ok(hits)
}

fn prepare(pattern: &[Symbol], text: Text, strands: usize) -> (Coding, Vec<Pattern>) {
    if strands > 0 {
        return (Coding::Dna, Pattern::strands(&dna::codes(pattern), strands == 2));
    }
    if let Text::Bytes(_) = text {
        return (Coding::Bytes, vec![Pattern::plain(pattern, 256)]);
    }
    let mut numbers = FxHashMap::default();
    let number = |&symbol| {
        let next = numbers.len() as u32 + 1;
        *numbers.entry(symbol).or_insert(next)
    };
    let codes: Vec<_> = pattern.iter().map(number).collect();
    let patterns = vec![Pattern::plain(&codes, numbers.len() + 1)];
    (Coding::Numbered(numbers), patterns)
}

/// For each pattern, the ends at which its last `tail` symbols are within the limit, in order.
#[inline(always)]
fn screen<S: Simd>(
    simd: S,
    chunk: &mut Chunk,
    patterns: &[Pattern],
    tail: usize,
    limit: usize,
    checkpoint: &mut Checkpoint,
) -> Result<Vec<Vec<usize>>> {
    let mut columns = Columns::new(simd);
    let mut cursors = Vec::new();
    for pattern in patterns {
        cursors.push((
            columns.cursor(&pattern.classes[pattern.len() - tail..], tail - limit - 1),
            Vec::new(),
        ));
    }
    // Each piece runs on into the next, until that one has seen enough to score for itself.
    let stride = chunk.len.div_ceil(Columns::<S>::LANES).next_multiple_of(COLUMN_STEP);
    let width = (stride + tail + limit).next_multiple_of(COLUMN_STEP);
    chunk.bytes.resize(Columns::<S>::LANES * stride + width, dna::INVALID);
    for block in blocks(0..width, MAX_COLUMNS) {
        columns.load(&chunk.bytes[block.start..], stride, block.len());
        for (cursor, ends) in &mut cursors {
            columns.advance(
                cursor,
                #[inline(always)]
                |column, counter| {
                    let is_within: Bits<S> = counter[counter.len() - 1];
                    if is_within.simd_ne(0).any_true() {
                        for (word, mut bits) in is_within.to_array().into_iter().enumerate() {
                            while bits != 0 {
                                let lane = Columns::<S>::lane(word, bits.trailing_zeros() as usize);
                                ends.push(lane * stride + block.start + column + 1);
                                bits &= bits - 1;
                            }
                        }
                    }
                },
            );
            checkpoint.spend(2 * MAX_COLUMNS * (tail + 30))?;
        }
    }
    let in_order = |(_, mut ends): (_, Vec<usize>)| {
        ends.retain(|&end| end <= chunk.len);
        ends.sort_unstable();
        ends
    };
    Ok(cursors.into_iter().map(in_order).collect())
}

struct Scorer<'a> {
    chunk: &'a Chunk,
    pattern: &'a Pattern,
    limit: usize,
    is_reverse: bool,
    is_last: bool,
}

impl Scorer<'_> {
    /// `ends` holds, in order, every end that is within the limit.
    fn valleys(&self, ends: &[usize], checkpoint: &mut Checkpoint) -> Result<Valleys> {
        let (chunk, far) = (self.chunk, self.limit + 1);
        let (mut valleys, reach) = (Valleys::default(), self.pattern.len() + far);
        for ends in ends.chunk_by(|a, b| b - a <= reach + 1) {
            let (mut matcher, mut score) = (Matcher::new(self.pattern), far);
            // Each step passes from the score of one end to that of the next.
            for end in ends[0].saturating_sub(reach)..=ends[ends.len() - 1] {
                let next = match end {
                    _ if end < chunk.len => matcher.advance(chunk.code(end)).min(far),
                    _ if self.is_last => far,
                    _ => break,
                };
                checkpoint.spend(10 + self.pattern.len() / 8)?;
                if end >= chunk.context {
                    match valleys.has_fallen {
                        _ if score == 0 => valleys.hits.push(self.hit(end, score)),
                        Some(true) if next > score => valleys.hits.push(self.hit(end, score)),
                        None if next > score => valleys.doubtful = Some(self.hit(end, score)),
                        _ => {}
                    }
                    if next != score {
                        valleys.has_fallen = Some(next < score);
                    }
                }
                score = next;
            }
        }
        Ok(valleys)
    }

    fn hit(&self, end: usize, distance: usize) -> Hit {
        let len = Matcher::span(
            self.pattern,
            distance,
            (0..end).rev().map(|index| self.chunk.code(index)),
        );
        Hit {
            start: self.chunk.position(end - len),
            end: self.chunk.position(end - 1) + 1,
            distance,
            is_reverse: self.is_reverse,
        }
    }
}
