//! The trigrams of strings, and how many rows hold each.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::data::{Strings, Symbol};
use crate::error::Result;
use crate::kernels::blocks;
use crate::kernels::words::{SPACE, is_space};
use crate::runtime::{Checkpoint, Run, memory};

/// Three code points, side by side.
pub type Trigram = u64;

const SYMBOL_BITS: u32 = 21;
const ROWS_PER_PIECE: usize = 1 << 12;
pub const CYCLES_PER_TRIGRAM: usize = 20;
/// The most that a hash table takes for an entry, while it grows.
const BYTES_PER_ENTRY: usize = 64;

/// Replaces `trigrams` with those of each word, which is padded with a space on both sides.
pub fn read(text: &[Symbol], trigrams: &mut Vec<Trigram>) -> Result<()> {
    trigrams.clear();
    memory::reserve(trigrams, text.len())?;
    let (mut before, mut middle) = (SPACE, SPACE);
    for &symbol in text.iter().chain([&SPACE]) {
        let after = if is_space(symbol) { SPACE } else { symbol };
        if middle != SPACE {
            let pack = |packed, symbol| packed << SYMBOL_BITS | Trigram::from(symbol);
            trigrams.push([before, middle, after].into_iter().fold(0, pack));
        }
        (before, middle) = (middle, after);
    }
    Ok(())
}

/// Numbers trigrams as they turn up, and counts them.
#[derive(Default)]
pub struct Dictionary {
    pub numbers: FxHashMap<Trigram, u32>,
    pub trigrams: Vec<Trigram>,
    pub counts: Vec<usize>,
}

impl Dictionary {
    #[inline]
    pub fn number(&mut self, trigram: Trigram) -> Result<u32> {
        if let Some(&number) = self.numbers.get(&trigram) {
            return Ok(number);
        }
        if self.numbers.len() == self.numbers.capacity() {
            memory::require(BYTES_PER_ENTRY * self.numbers.len())?;
        }
        let number = self.trigrams.len() as u32;
        memory::push(&mut self.trigrams, trigram)?;
        memory::push(&mut self.counts, 0)?;
        self.numbers.insert(trigram, number);
        Ok(number)
    }

    /// Adds the counts of another, and returns the number that each of its trigrams has here.
    pub fn absorb(&mut self, other: &Self, checkpoint: &mut Checkpoint) -> Result<Vec<u32>> {
        let mut numbers = memory::with_capacity(other.trigrams.len())?;
        for (&trigram, &count) in other.trigrams.iter().zip(&other.counts) {
            let number = self.number(trigram)?;
            self.counts[number as usize] += count;
            numbers.push(number);
            checkpoint.spend(2 * CYCLES_PER_TRIGRAM)?;
        }
        Ok(numbers)
    }
}

/// Gives `work` each row with its trigrams, and one state for each run of rows. Returns the states.
pub fn in_pieces<T: Default + Send>(
    strings: &Strings,
    rows: Range<usize>,
    run: &Run,
    work: impl Fn(&mut T, usize, &[Trigram]) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let tasks = blocks(rows.clone(), ROWS_PER_PIECE);
    let mut pieces: Vec<T> = tasks.clone().map(|_| T::default()).collect();
    let cycles = CYCLES_PER_TRIGRAM as f64 * strings.mean_len() * rows.len() as f64;
    run.each(
        run.threads_for(cycles),
        tasks.len(),
        tasks.zip(&mut pieces),
        |(rows, piece), checkpoint| {
            let (mut text, mut trigrams) = (Vec::new(), Vec::new());
            for row in rows {
                strings.read(row, &mut text);
                read(&text, &mut trigrams)?;
                checkpoint.spend(CYCLES_PER_TRIGRAM * (text.len() + 1))?;
                work(piece, row, &trigrams)?;
            }
            Ok(())
        },
    )?;
    Ok(pieces)
}

/// Each trigram of some rows, with the number of rows that hold it.
pub fn count_rows(strings: &Strings, rows: Range<usize>, run: &Run) -> Result<Dictionary> {
    let count = |(dictionary, last_rows): &mut (Dictionary, Vec<usize>), row, trigrams: &[_]| {
        for &trigram in trigrams {
            let number = dictionary.number(trigram)? as usize;
            if number == last_rows.len() {
                memory::push(last_rows, usize::MAX)?;
            }
            dictionary.counts[number] += usize::from(last_rows[number] != row);
            last_rows[number] = row;
        }
        Ok(())
    };
    let (pieces, mut all) = (in_pieces(strings, rows, run, count)?, Dictionary::default());
    run.alone(|checkpoint| {
        pieces.iter().try_for_each(|(piece, _)| all.absorb(piece, checkpoint).map(drop))
    })?;
    Ok(all)
}
