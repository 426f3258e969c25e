//! Why a search of records did not finish.

use std::io;

use crate::data::Symbol;
use crate::error::Error;

pub type Outcome<T> = Result<T, Failure>;

/// A record's number, from 0, and its name if it has one.
#[derive(Debug, Default)]
pub struct Record {
    pub number: usize,
    pub name: Vec<u8>,
}

impl Record {
    /// Keeps no more of the name than a message could show.
    pub(super) fn new(number: usize, name: &[u8]) -> Self {
        Self { number, name: name[..name.len().min(512)].to_vec() }
    }
}

#[derive(Debug)]
pub enum Failure {
    Run(Error),
    /// The system could not read the file.
    System(io::Error),
    /// The file holds something else, which this describes.
    NotSequences(&'static str),
    Malformed {
        record: Record,
        problem: String,
    },
    /// A letter that is not of the alphabet.
    Foreign {
        record: Record,
        position: usize,
        letter: Symbol,
    },
    /// A random read would hold about this many barcodes.
    ChanceMatches(f64),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}
