//! Whole records of a file, some at a time.

use super::failure::{Failure, Outcome};
use super::file::SequenceFile;
use super::source::Source;
use crate::error::Result;
use crate::runtime::{Checkpoint, memory};

/// A batch ends with the record that takes it past this many letters.
const MAX_LETTERS: usize = 1 << 24;
const LETTERS_PER_STEP: usize = 1 << 18;

/// Each field holds a line for each record, without a line feed after the last.
#[derive(Default)]
pub struct Batch {
    pub count: usize,
    pub names: Vec<u8>,
    pub descriptions: Vec<u8>,
    pub sequences: Vec<u8>,
    /// `None` for FASTA.
    pub qualities: Option<Vec<u8>>,
}

impl Batch {
    /// Up to `count` records. Sequences hold only letters, and the marks of stops and gaps.
    pub fn read(
        file: &mut SequenceFile,
        count: usize,
        checkpoint: &mut Checkpoint,
    ) -> Outcome<Self> {
        let mut batch = Self::default();
        while batch.count < count && batch.sequences.len() < MAX_LETTERS && file.next_record()? {
            let is_first = batch.count == 0;
            append_line(&mut batch.names, file.name(), is_first)?;
            append_line(&mut batch.descriptions, file.description(), is_first)?;
            if let Some(qualities) = file.qualities() {
                append_line(batch.qualities.get_or_insert_default(), qualities, is_first)?;
            }
            append_line(&mut batch.sequences, b"", is_first)?;
            read_sequence(file, &mut batch.sequences, checkpoint)?;
            batch.count += 1;
        }
        Ok(batch)
    }
}

fn append_line(lines: &mut Vec<u8>, line: &[u8], is_first: bool) -> Result<()> {
    memory::reserve(lines, line.len() + 1)?;
    lines.extend((!is_first).then_some(b'\n'));
    lines.extend_from_slice(line);
    Ok(())
}

fn read_sequence(
    file: &mut SequenceFile,
    into: &mut Vec<u8>,
    checkpoint: &mut Checkpoint,
) -> Outcome<()> {
    let is_foreign = |byte: u8| !(byte.is_ascii_alphabetic() | matches!(byte, b'*' | b'-' | b'.'));
    let first = into.len();
    loop {
        let start = into.len();
        memory::reserve(into, LETTERS_PER_STEP)?;
        file.read_letters(into, LETTERS_PER_STEP)?;
        // A fold is vectorised, which a search is not.
        if into[start..].iter().fold(false, |any, &byte| any | is_foreign(byte))
            && let Some(position) = into[first..].iter().position(|&byte| is_foreign(byte))
        {
            return Err(Failure::Foreign {
                record: file.record(),
                position,
                letter: into[first + position].into(),
            });
        }
        checkpoint.spend(300 + 4 * (into.len() - start))?;
        if into.len() - start < LETTERS_PER_STEP {
            return Ok(());
        }
    }
}
