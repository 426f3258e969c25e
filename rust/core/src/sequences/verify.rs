//! Turns the places that pass the screen into sites.
//!
//! Each end has a score, the least edits of an occurrence that ends there. A site is an end that
//! scores 0, or the last end of a valley in those scores. The reverse strand is read backwards, so
//! that its sites mirror those of the forward strand. Without indels, every end is its own site.

use std::ops::Range;

use super::alphabet::Coding;
use super::chunk::{Chunk, Piece};
use super::matcher::{Matcher, anchored_len};
use super::options::SearchOptions;
use super::pattern::{Masks, Pattern};
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// The order of the fields is that of the results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Site {
    pub record: usize,
    pub start: usize,
    pub len: u16,
    pub pattern: u32,
    pub distance: u16,
    pub is_reverse: bool,
    /// The letters at the start and at the end of the pattern that lie outside the record.
    pub clipped: [u16; 2],
    /// It ends a level stretch that began in an earlier piece, and stands only if that is a valley.
    pub(super) is_doubtful: bool,
    /// Where its letters start in the kept text.
    pub(super) text: usize,
}

/// The scores are within the limit where a record is cut, and last changed in this direction.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Trend {
    /// The pattern, whether the strand is the reverse, and the record.
    pub strand: (u32, bool, usize),
    /// How far along the strand the cut is, as by `along`.
    pub place: isize,
    pub has_fallen: bool,
}

/// A place in a record, as a number that grows along the strand.
pub fn along(place: usize, is_reverse: bool) -> isize {
    if is_reverse { -(place as isize) } else { place as isize }
}

/// A piece, read from one end or the other.
struct Reading<'a, C: Coding> {
    coding: &'a C,
    piece: &'a Piece,
    letters: &'a [C::Letter],
    is_backwards: bool,
}

impl<C: Coding> Reading<'_, C> {
    #[inline(always)]
    fn code(&self, place: usize) -> usize {
        let place = if self.is_backwards { self.letters.len() - 1 - place } else { place };
        self.coding.code(self.letters[place])
    }

    /// The codes before `end`, nearest first.
    fn before(&self, end: usize) -> impl Iterator<Item = usize> {
        (0..end).rev().map(|place| self.code(place))
    }

    /// Converts a span of the reading to one of the piece, or back.
    fn mirror(&self, span: Range<usize>) -> Range<usize> {
        let len = self.letters.len();
        if self.is_backwards { len - span.end..len - span.start } else { span }
    }

    /// Whether the reading starts, and whether it ends, where the record does.
    fn is_at_bounds(&self) -> [bool; 2] {
        let (is_first, is_last) = (self.piece.offset == 0, self.piece.is_last);
        if self.is_backwards { [is_last, is_first] } else { [is_first, is_last] }
    }

    /// The ends that this piece answers for.
    fn own_ends(&self, margin: usize) -> Range<usize> {
        let ([is_first, is_last], len) = (self.is_at_bounds(), self.letters.len());
        (if is_first { 0 } else { margin })..(if is_last { len + 1 } else { len - margin })
    }
}

/// Finds the sites of one pattern on one strand in one chunk.
pub struct Verifier<'a, C: Coding> {
    pub coding: &'a C,
    pub chunk: &'a Chunk<C::Letter>,
    pub options: &'a SearchOptions,
    pub margin: usize,
    /// For the reverse strand, it is complemented but not reversed.
    pub pattern: &'a Pattern,
    pub number: u32,
    pub is_reverse: bool,
    pub sites: &'a mut Vec<Site>,
    pub trends: &'a mut Vec<Trend>,
}

impl<'a, C: Coding> Verifier<'a, C> {
    /// `ends` holds, in order, every place in the chunk at which an occurrence has its right end.
    pub fn verify(&mut self, ends: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
        let first = self.sites.len();
        if self.options.indels {
            self.find_valleys(ends, checkpoint)?;
        } else {
            self.count_mismatches(ends, checkpoint)?;
        }
        match self.options.min_overlap {
            Some(min_overlap) => self.add_cut_off(first, min_overlap, checkpoint),
            None => Ok(()),
        }
    }

    fn limit(&self) -> usize {
        self.pattern.edits_within(self.options.limit)
    }

    fn read(&self, piece: &'a Piece, is_backwards: bool) -> Reading<'a, C> {
        let letters = &self.chunk.letters[piece.letters.clone()];
        Reading { coding: self.coding, piece, letters, is_backwards }
    }

    fn site(&self, reading: &Reading<C>, span: Range<usize>, distance: usize) -> Site {
        let (span, piece) = (reading.mirror(span), reading.piece);
        Site {
            record: piece.record,
            start: piece.offset + span.start,
            len: span.len() as u16,
            pattern: self.number,
            distance: distance as u16,
            is_reverse: self.is_reverse,
            clipped: [0; 2],
            is_doubtful: false,
            text: piece.letters.start + span.start,
        }
    }

    fn count_mismatches(&mut self, ends: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
        let masks = if self.is_reverse { &self.pattern.backward } else { &self.pattern.forward };
        for &end in ends {
            let reading =
                self.read(&self.chunk.pieces[self.chunk.piece_at(end as usize - 1)], false);
            let end = end as usize - reading.piece.letters.start;
            if end >= masks.len && reading.own_ends(self.margin).contains(&end) {
                let span = end - masks.len..end;
                if let Some(distance) = mismatches(masks, &reading, span.clone(), self.limit()) {
                    let site = self.site(&reading, span, distance);
                    memory::push(self.sites, site)?;
                }
            }
            checkpoint.spend(50 + 2 * masks.len)?;
        }
        Ok(())
    }

    fn find_valleys(&mut self, ends: &[u32], checkpoint: &mut Checkpoint) -> Result<()> {
        // From this far before an end, an occurrence and the letter on either side are in view.
        let reach = self.pattern.len() + self.limit() + 1;
        for ends in ends.chunk_by(|a, b| (b - a) as usize <= reach + 1) {
            let (start, end) =
                ((ends[0] as usize).saturating_sub(reach), ends[ends.len() - 1] as usize + 1);
            let pieces = self.chunk.pieces[self.chunk.piece_at(start)..].iter();
            for piece in pieces.take_while(|piece| piece.letters.start < end) {
                let (first, reading) = (piece.letters.start, self.read(piece, self.is_reverse));
                let region = start.max(first) - first..end.min(piece.letters.end) - first;
                self.scan(&reading, reading.mirror(region), checkpoint)?;
            }
        }
        Ok(())
    }

    /// Follows the scores through a region, outside which they are past the limit.
    fn scan(
        &mut self,
        reading: &Reading<C>,
        region: Range<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (far, own, len) =
            (self.limit() + 1, reading.own_ends(self.margin), reading.letters.len());
        let mut matcher = Matcher::new(&self.pattern.forward, false);
        let (mut score, mut has_fallen) = (far, None);
        // Each step passes from the score of one end to that of the next.
        for end in region.start..own.end.min(region.end + usize::from(region.end == len)) {
            let next = if end < len { matcher.advance(reading.code(end)).min(far) } else { far };
            if end >= own.start {
                if score == 0 || (next > score && has_fallen != Some(false)) {
                    let len = anchored_len(&self.pattern.backward, score, reading.before(end));
                    let is_doubtful = score > 0 && has_fallen.is_none();
                    let site = Site { is_doubtful, ..self.site(reading, end - len..end, score) };
                    memory::push(self.sites, site)?;
                    checkpoint.spend(len * (10 + len / 8))?;
                }
                if next != score {
                    has_fallen = Some(next < score);
                }
            }
            score = next;
            checkpoint.spend(10 + self.pattern.len() / 8)?;
        }
        if let Some(has_fallen) = has_fallen.filter(|_| score < far) {
            let cut = reading.piece.offset + reading.mirror(own.end..own.end).start;
            let strand = (self.number, self.is_reverse, reading.piece.record);
            self.trends.push(Trend { strand, place: along(cut, self.is_reverse), has_fallen });
        }
        Ok(())
    }

    /// Adds the occurrences that run off an end of a record. Each replaces any whole occurrence,
    /// among the sites from `first` on, that reaches the same end.
    fn add_cut_off(
        &mut self,
        first: usize,
        min_overlap: usize,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let (mut cut_off, mut bounds) = (Vec::new(), Vec::new());
        for piece in &self.chunk.pieces {
            for is_backwards in [true, false] {
                let reading = self.read(piece, is_backwards);
                if let Some(site) = self.cut_off_at_end(&reading, min_overlap) {
                    bounds.push((
                        site.record,
                        if is_backwards { 0 } else { site.start + usize::from(site.len) },
                    ));
                    cut_off.push(site);
                }
                checkpoint.spend(self.pattern.len() * (15 + self.pattern.len() / 8))?;
            }
        }
        let is_replaced = |site: &mut Site| {
            let is_bound = |place| bounds.binary_search(&(site.record, place)).is_ok();
            is_bound(site.start) || is_bound(site.start + usize::from(site.len))
        };
        self.sites.extract_if(first.., is_replaced).for_each(drop);
        memory::reserve(self.sites, cut_off.len())?;
        self.sites.extend(cut_off);
        Ok(())
    }

    /// Of the overlaps that keep to the pattern's rate of edits, the best has the most letters
    /// less twice its edits, and then is the longer. There is no site if that is the whole pattern.
    fn cut_off_at_end(&self, reading: &Reading<C>, min_overlap: usize) -> Option<Site> {
        let (pattern, end) = (self.pattern, reading.letters.len());
        let keeps_start = reading.is_backwards == self.is_reverse;
        let masks = if keeps_start { &pattern.forward } else { &pattern.backward };
        if !reading.is_at_bounds()[1] {
            return None;
        }
        let is_allowed = |&(overlap, edits): &(usize, usize)| {
            overlap >= min_overlap && edits * masks.len <= self.limit() * overlap
        };
        let merit = |&(overlap, edits): &(usize, usize)| overlap as isize - 2 * edits as isize;
        let (overlap, edits) = if self.options.indels {
            let mut matcher = Matcher::new(masks, false);
            for place in end.saturating_sub(masks.len + self.limit())..end {
                matcher.advance(reading.code(place));
            }
            (1..).zip(matcher.prefix_scores()).filter(is_allowed).max_by_key(merit)
        } else {
            let count = |overlap| {
                Some((overlap, mismatches(masks, reading, end - overlap..end, self.limit())?))
            };
            (min_overlap..=masks.len.min(end))
                .filter_map(count)
                .filter(is_allowed)
                .max_by_key(merit)
        }
        .filter(|&(overlap, _)| overlap < masks.len)?;
        let clipped = masks.len - overlap;
        let len = if self.options.indels && edits > 0 {
            let code = |place: usize| {
                pattern.codes[if keeps_start { place } else { masks.len - 1 - place }]
            };
            anchored_len(
                &Masks::new(self.coding, (0..overlap).rev().map(code)),
                edits,
                reading.before(end),
            )
        } else {
            overlap
        };
        let clipped = if keeps_start { [0, clipped as u16] } else { [clipped as u16, 0] };
        Some(Site { clipped, ..self.site(reading, end - len..end, edits) })
    }
}

/// How many letters of a span differ from the start of a pattern, if no more than `limit` do.
fn mismatches<C: Coding>(
    masks: &Masks,
    reading: &Reading<C>,
    span: Range<usize>,
    limit: usize,
) -> Option<usize> {
    span.enumerate().try_fold(0, |count, (position, place)| {
        Some(count + usize::from(!masks.accepts(position, reading.code(place))))
            .filter(|&count| count <= limit)
    })
}
