//! Every site of many patterns in a stream of records.
//!
//! ```text
//! for each chunk, and each group of patterns, on any thread:
//!     screen the chunk, and verify what passes
//! join the sites in order, settling the valleys that straddle a cut
//! ```

use std::sync::Arc;

use super::alphabet::Coding;
use super::chunk::{Chunk, Chunker};
use super::failure::Outcome;
use super::options::SearchOptions;
use super::pattern::Pattern;
use super::screen::{Tail, screen};
use super::source::Source;
use super::stream::stream;
use super::verify::{Site, Trend, Verifier, along};
use crate::error::Result;
use crate::kernels::blocks;
use crate::runtime::{Checkpoint, Run, memory};

/// A chunk stays in the second-level cache. Its stretches start an odd number of cache lines apart.
const CHUNK_LEN: usize = 256 * 15 * 64 - 1024;
/// Patterns, counted on each strand, that share one transposition of a chunk.
const GROUP_LEN: usize = 128;

pub struct Found<Letter> {
    pub sites: Vec<Site>,
    /// The names of the records that have sites, and perhaps of others, in order.
    pub names: Vec<(usize, Vec<u8>)>,
    text: Vec<Letter>,
    trends: Vec<Trend>,
}

impl<Letter: Copy> Found<Letter> {
    fn new() -> Self {
        Self { sites: Vec::new(), names: Vec::new(), text: Vec::new(), trends: Vec::new() }
    }

    /// The letters of a site, on the forward strand.
    pub fn text_of(&self, site: &Site) -> &[Letter] {
        &self.text[site.text..][..site.len.into()]
    }

    /// Copies what the sites need out of their chunk.
    fn keep_text(&mut self, chunk: &Chunk<Letter>) -> Result<()> {
        for site in &mut self.sites {
            if self.names.last().is_none_or(|&(record, _)| record != site.record) {
                let piece = &chunk.pieces[site.record - chunk.pieces[0].record];
                if !chunk.name(piece).is_empty() {
                    let name = memory::collect(chunk.name(piece).iter().copied())?;
                    memory::push(&mut self.names, (site.record, name))?;
                }
            }
            let start = std::mem::replace(&mut site.text, self.text.len());
            memory::reserve(&mut self.text, site.len.into())?;
            self.text.extend_from_slice(&chunk.letters[start..][..site.len.into()]);
        }
        Ok(())
    }
}

/// The sites in order. No pattern is empty, too long or foreign to the coding.
pub fn search<C: Coding>(
    coding: &C,
    patterns: &[&[C::Letter]],
    source: &mut dyn Source<C::Letter>,
    options: &SearchOptions,
    run: &Run,
) -> Outcome<Found<C::Letter>> {
    let searcher = run.alone(|checkpoint| Searcher::new(coding, patterns, options, checkpoint))?;
    let longest_tail = searcher.tails.iter().map(Tail::len).max().unwrap_or(0);
    let chunk_len = CHUNK_LEN.max(1024 * longest_tail).max(8 * searcher.margin);
    let (letters, count) = (source.size(), searcher.tails.len());
    let threads = run.threads_for(letters as f64 * (count * (longest_tail + 30)) as f64 / 100.0);
    let (mut chunker, mut groups) = (Chunker::new(source), blocks(0..0, GROUP_LEN));
    let (mut current, mut chunks, mut shares) = (None, 0, [0.0; 2]);
    let mut next_task = || loop {
        if let (Some(chunk), Some(group)) = (&current, groups.next()) {
            let share =
                shares[0] + (shares[1] - shares[0]) * group.start as f64 / count.max(1) as f64;
            return Ok(Some(((chunks, Arc::clone(chunk), group), share)));
        }
        let Some(chunk) = chunker.next_cut(chunk_len, searcher.margin)? else { return Ok(None) };
        (current, groups) = (Some(Arc::new(chunk)), blocks(0..count.max(1), GROUP_LEN));
        (chunks, shares) = (chunks + 1, [shares[1], chunker.source.share_read()]);
    };
    let parts =
        stream(run, threads, letters, &mut next_task, |(number, chunk, group), checkpoint| {
            let found = searcher.search(&chunk, group.start..group.end.min(count), checkpoint)?;
            Ok((!found.sites.is_empty() || !found.trends.is_empty()).then_some((number, found)))
        })?;
    Ok(run.alone(|checkpoint| join(parts, checkpoint))?)
}

struct Searcher<'a, C> {
    coding: &'a C,
    options: &'a SearchOptions,
    /// Each pattern on each strand, and its tail.
    patterns: Vec<Pattern>,
    tails: Vec<Tail>,
    margin: usize,
}

impl<'a, C: Coding> Searcher<'a, C> {
    fn new(
        coding: &'a C,
        patterns: &[&[C::Letter]],
        options: &'a SearchOptions,
        checkpoint: &mut Checkpoint,
    ) -> Result<Self> {
        let strands = &[false, true][..1 + usize::from(options.both_strands)];
        memory::require(
            patterns
                .iter()
                .map(|letters| strands.len() * Pattern::bytes(coding, letters.len()))
                .sum(),
        )?;
        let count = strands.len() * patterns.len();
        let (prepared, tails) = (memory::with_capacity(count)?, memory::with_capacity(count)?);
        let mut searcher = Self { coding, options, patterns: prepared, tails, margin: 0 };
        for letters in patterns {
            for &is_reverse in strands {
                let codes = letters.iter().map(|&letter| coding.code(letter));
                let codes =
                    codes.map(|code| if is_reverse { coding.complement(code) } else { code });
                let pattern = Pattern::new(coding, codes.collect());
                searcher.margin =
                    searcher.margin.max(pattern.len() + pattern.edits_within(options.limit) + 1);
                searcher.tails.push(Tail::of(coding, &pattern, is_reverse, options.limit));
                searcher.patterns.push(pattern);
            }
            checkpoint.spend(200 * letters.len())?;
        }
        Ok(searcher)
    }

    fn search(
        &self,
        chunk: &Chunk<C::Letter>,
        group: std::ops::Range<usize>,
        checkpoint: &mut Checkpoint,
    ) -> Outcome<Found<C::Letter>> {
        let mut codes = chunk.encode(self.coding, 8192)?;
        let (mut found, strands) = (Found::new(), 1 + usize::from(self.options.both_strands));
        for (number, ends) in group.clone().zip(screen(&mut codes, &self.tails[group], checkpoint)?)
        {
            let mut verifier = Verifier {
                coding: self.coding,
                chunk,
                options: self.options,
                margin: self.margin,
                pattern: &self.patterns[number],
                number: (number / strands) as u32,
                is_reverse: number % strands == 1,
                sites: &mut found.sites,
                trends: &mut found.trends,
            };
            verifier.verify(&ends, checkpoint)?;
        }
        sort(&mut found.sites, checkpoint)?;
        if self.options.keeps_text {
            found.keep_text(chunk)?;
        }
        Ok(found)
    }
}

/// Joins the parts, each of which is sorted and comes with the number of its chunk.
fn join<Letter: Copy>(
    mut parts: Vec<(usize, Found<Letter>)>,
    checkpoint: &mut Checkpoint,
) -> Result<Found<Letter>> {
    let mut all = Found::new();
    all.sites = memory::with_capacity(parts.iter().map(|(_, part)| part.sites.len()).sum())?;
    all.text = memory::with_capacity(parts.iter().map(|(_, part)| part.text.len()).sum())?;
    all.trends.extend(parts.iter_mut().flat_map(|(_, part)| part.trends.drain(..)));
    all.trends.sort_unstable();
    let stands = |site: &Site| {
        let end = site.start + if site.is_reverse { 0 } else { usize::from(site.len) };
        let key = ((site.pattern, site.is_reverse, site.record), along(end, site.is_reverse));
        let after = all.trends.partition_point(|trend| (trend.strand, trend.place) <= key);
        all.trends[..after].last().is_some_and(|trend| trend.has_fallen)
    };
    for parts in parts.chunk_by_mut(|a, b| a.0 == b.0) {
        let (sorted, named) = (all.sites.len(), all.names.len());
        for (_, part) in parts {
            let (part, shift) = (std::mem::replace(part, Found::new()), all.text.len());
            checkpoint.spend(50 * part.sites.len())?;
            let kept = part.sites.into_iter().filter(|site| !site.is_doubtful || stands(site));
            all.sites.extend(kept.map(|site| Site { text: site.text + shift, ..site }));
            all.text.extend(part.text);
            memory::reserve(&mut all.names, part.names.len())?;
            all.names.extend(part.names);
        }
        all.names[named..].sort_by_key(|&(record, _)| record);
        // Only the last few sites of earlier chunks can belong after one of this chunk.
        if let Some(least) = all.sites[sorted..].iter().min() {
            let settled = all.sites[..sorted].partition_point(|site| site < least);
            sort(&mut all.sites[settled..], checkpoint)?;
        }
    }
    Ok(all)
}

/// Sorts in steps that are short enough to be interrupted.
fn sort(sites: &mut [Site], checkpoint: &mut Checkpoint) -> Result<()> {
    checkpoint.spend(100 * sites.len())?;
    if sites.len() <= 1 << 19 {
        sites.sort();
        return Ok(());
    }
    let (low, _, high) = sites.select_nth_unstable(sites.len() / 2);
    sort(low, checkpoint)?;
    sort(high, checkpoint)
}
