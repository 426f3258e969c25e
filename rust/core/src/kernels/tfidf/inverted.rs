//! The targets as sparse vectors, both by row and by trigram.

use rustc_hash::FxHashMap;

use super::trigrams::{CYCLES_PER_TRIGRAM, Dictionary, Trigram, in_pieces};
use super::weights::{Sum, Weights, real};
use crate::data::Strings;
use crate::error::Result;
use crate::runtime::{Run, memory};

/// Shares of a norm are held in 16 bits, as multiples of 1 / `SCALE`.
pub const SCALE: f64 = 32768.0;
const POSTINGS_PER_TASK: usize = 1 << 16;

/// A share of a norm, rounded up, so that every bound made from it holds.
#[inline]
pub fn rounded_up(share: f64) -> u16 {
    (share * SCALE + 1.001) as u16
}

/// One occurrence of a trigram in a target. As integers, postings sort by falling tail.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting(u64);

impl Posting {
    fn new(target: usize, weight: u16, tail: u16) -> Self {
        Self(u64::from(!tail) << 48 | (target as u64) << 16 | u64::from(weight))
    }

    #[inline(always)]
    pub fn target(self) -> usize {
        (self.0 >> 16) as u32 as usize
    }

    /// What this occurrence adds to the target's unit vector.
    #[inline(always)]
    pub fn weight(self) -> u32 {
        (self.0 as u16).into()
    }

    /// The norm of that vector over this trigram and all commoner ones.
    #[inline(always)]
    pub fn tail(self) -> u32 {
        (!(self.0 >> 48) as u16).into()
    }
}

/// Consecutive targets, while the index is built.
#[derive(Default)]
struct Piece {
    dictionary: Dictionary,
    terms: Vec<u32>,
    ends: Vec<usize>,
}

/// A term is the rank of a trigram, from the rarest among the targets to the commonest.
pub struct Inverted {
    pub terms_of: FxHashMap<Trigram, u32>,
    /// The squared weight of each term.
    pub squares: Vec<u64>,
    /// The squared norm of each target.
    pub norms: Vec<f64>,
    terms: Vec<u32>,
    row_starts: Vec<usize>,
    postings: Vec<Posting>,
    term_starts: Vec<usize>,
}

impl Inverted {
    pub fn new(targets: &Strings, weights: &Weights, run: &Run) -> Result<Self> {
        let pieces =
            in_pieces(targets, 0..targets.count(), run, |piece: &mut Piece, _, trigrams| {
                memory::reserve(&mut piece.terms, trigrams.len())?;
                for &trigram in trigrams {
                    let number = piece.dictionary.number(trigram)?;
                    piece.dictionary.counts[number as usize] += 1;
                    piece.terms.push(number);
                }
                memory::push(&mut piece.ends, piece.terms.len())
            })?;
        let mut index = Self::ranked(pieces, targets.count(), weights, run)?;
        let threads = run.threads_for((4 * CYCLES_PER_TRIGRAM * index.terms.len()) as f64);
        index.sort_rows(threads, run)?;
        index.invert(threads, run)?;
        Ok(index)
    }

    /// Ranks the trigrams of all pieces, and rewrites the rows in those terms.
    fn ranked(pieces: Vec<Piece>, count: usize, weights: &Weights, run: &Run) -> Result<Self> {
        run.alone(|checkpoint| {
            let mut all = Dictionary::default();
            let numbers = pieces.iter().map(|piece| all.absorb(&piece.dictionary, checkpoint));
            let numbers = numbers.collect::<Result<Vec<_>>>()?;
            let mut order = memory::collect(0..all.trigrams.len())?;
            order.sort_unstable_by_key(|&number| (all.counts[number], number));
            let mut ranks = memory::filled(0, order.len())?;
            let mut term_starts = memory::filled(0, order.len() + 1)?;
            for (rank, &number) in order.iter().enumerate() {
                ranks[number] = rank as u32;
                term_starts[rank + 1] = term_starts[rank] + all.counts[number];
            }
            all.numbers.values_mut().for_each(|number| *number = ranks[*number as usize]);
            let mut terms = memory::huge_zeroed(term_starts[order.len()])?;
            terms.clear();
            let mut row_starts = memory::with_capacity(count + 1)?;
            row_starts.push(0);
            for (piece, numbers) in pieces.into_iter().zip(numbers) {
                row_starts.extend(piece.ends.iter().map(|end| terms.len() + end));
                terms.extend(piece.terms.iter().map(|&own| ranks[numbers[own as usize] as usize]));
                checkpoint.spend(4 * piece.terms.len())?;
            }
            let squares = order.iter().map(|&number| weights.square(all.trigrams[number]));
            Ok(Self {
                squares: memory::collect(squares)?,
                terms_of: all.numbers,
                norms: memory::filled(0.0, count)?,
                terms,
                row_starts,
                postings: Vec::new(),
                term_starts,
            })
        })
    }

    /// Orders the terms of each row, and finds its norm.
    fn sort_rows(&mut self, threads: usize, run: &Run) -> Result<()> {
        let Self { terms, row_starts, squares, norms, .. } = self;
        let tasks = cut(terms, row_starts).into_iter().scan(&mut norms[..], |rest, task| {
            Some((rest.split_off_mut(..task.0.len() - 1)?, task))
        });
        let tasks = Vec::from_iter(tasks);
        run.each(threads, tasks.len(), tasks.into_iter(), |(norms, (starts, terms)), checkpoint| {
            for (norm, span) in norms.iter_mut().zip(starts.windows(2)) {
                let row = &mut terms[span[0] - starts[0]..span[1] - starts[0]];
                row.sort_unstable();
                *norm = real(row.chunk_by(u32::eq).map(|equal| mass(equal, squares)).sum());
                checkpoint.spend(CYCLES_PER_TRIGRAM * row.len())?;
            }
            Ok(())
        })
    }

    fn invert(&mut self, threads: usize, run: &Run) -> Result<()> {
        // Only zeros of a plain integer stay untouched, and so can get huge pages.
        let mut postings =
            Vec::from_iter(memory::huge_zeroed(self.terms.len())?.into_iter().map(Posting));
        let mut next = memory::collect(self.term_starts.iter().copied())?;
        let roots = memory::collect(self.squares.iter().map(|&square| (square as f64).sqrt()))?;
        run.alone(|checkpoint| {
            (0..self.norms.len()).try_for_each(|target| {
                let (row, scale, mut tail) =
                    (self.row(target), self.norms[target].sqrt().recip(), 0);
                for equal in row.chunk_by(u32::eq).rev() {
                    let term = equal[0] as usize;
                    tail += mass(equal, &self.squares);
                    let (weight, tail) = (roots[term] * scale, real(tail).sqrt() * scale);
                    postings[next[term]..][..equal.len()].fill(Posting::new(
                        target,
                        rounded_up(weight),
                        rounded_up(tail),
                    ));
                    next[term] += equal.len();
                }
                checkpoint.spend(CYCLES_PER_TRIGRAM * row.len())
            })
        })?;
        let tasks = cut(&mut postings, &self.term_starts);
        run.each(threads, tasks.len(), tasks.into_iter(), |(starts, postings), checkpoint| {
            starts.windows(2).try_for_each(|span| {
                postings[span[0] - starts[0]..span[1] - starts[0]].sort_unstable();
                checkpoint.spend(CYCLES_PER_TRIGRAM * (span[1] - span[0]))
            })
        })?;
        self.postings = postings;
        Ok(())
    }

    /// The terms of a target, in order, with repeats.
    #[inline(always)]
    pub fn row(&self, target: usize) -> &[u32] {
        &self.terms[self.row_starts[target]..self.row_starts[target + 1]]
    }

    #[inline(always)]
    pub fn postings(&self, term: u32) -> &[Posting] {
        &self.postings[self.term_starts[term as usize]..self.term_starts[term as usize + 1]]
    }
}

/// What the repeats of one term add to a squared norm.
#[inline]
fn mass(equal: &[u32], squares: &[u64]) -> Sum {
    Sum::from((equal.len() as u64).pow(2)) * Sum::from(squares[equal[0] as usize])
}

/// Cuts consecutive lists into tasks. Each has the starts of its lists and one more, and their items.
fn cut<'a, T>(mut items: &'a mut [T], mut starts: &'a [usize]) -> Vec<(&'a [usize], &'a mut [T])> {
    let mut tasks = Vec::new();
    while starts.len() > 1 {
        let end = starts.partition_point(|&start| start <= starts[0] + POSTINGS_PER_TASK).max(2);
        let own = items.split_off_mut(..starts[end - 1] - starts[0]).unwrap_or_default();
        tasks.push((&starts[..end], own));
        starts = &starts[end - 1..];
    }
    tasks
}
