//! An open FASTA or FASTQ file.

use std::path::PathBuf;

use numpy::IntoPyArray;
use patternkit_core::sequences::{Alphabet, Batch, SequenceFile};
use pyo3::prelude::*;

use super::input::explain;
use super::output::Array;
use crate::runtime::detached;

#[pyclass(module = "patternkit._native")]
pub struct SequenceReader {
    path: PathBuf,
    file: SequenceFile,
}

#[pymethods]
impl SequenceReader {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let file = py.detach(|| SequenceFile::open(&path));
        Ok(Self { file: file.map_err(|failure| explain(failure, &path, Alphabet::Bytes))?, path })
    }

    /// The names, sequences, descriptions and any qualities of up to `count` records, each as lines
    /// of text. At the end, nothing.
    fn read<'py>(&mut self, py: Python<'py>, count: usize) -> PyResult<Vec<Array<'py, u8>>> {
        let file = &mut self.file;
        let batch = detached(py, None, None, |run| {
            run.alone(|checkpoint| Ok(Batch::read(file, count, checkpoint)))
        })?;
        let batch = batch.map_err(|failure| explain(failure, &self.path, Alphabet::Bytes))?;
        let fields =
            [batch.names, batch.sequences, batch.descriptions].into_iter().chain(batch.qualities);
        Ok(fields.filter(|_| batch.count > 0).map(|lines| lines.into_pyarray(py)).collect())
    }
}
