//! An index that threads share: many may read it, or one may change it.
//!
//! No thread waits for the lock while it holds the GIL, so the two cannot deadlock.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock, TryLockError};

use patternkit_core::data::Matrix;
use patternkit_core::runtime::Run;
use patternkit_spatial::{Error, Index, Result};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::intern;
use pyo3::prelude::*;

use crate::runtime::{detached, to_python};

thread_local! {
    /// The addresses of the indexes that this thread is in a call on. A signal handler runs in the
    /// middle of such a call, and would wait for ever for the lock that the call holds.
    static ENTERED: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// How many forks lie between the first process and this one. Asking for the process id instead
/// would slow a single query by a tenth.
static FORKS: AtomicUsize = AtomicUsize::new(0);

#[pyfunction]
pub fn note_fork() {
    FORKS.fetch_add(1, Relaxed);
}

pub struct Shared {
    lock: RwLock<Index>,
    /// The value of `FORKS` when the lock was last known to be held by no thread of a parent.
    forks: AtomicUsize,
    /// The `mmap` of any file that the index was opened on.
    mapping: Option<Py<PyAny>>,
}

impl Shared {
    pub fn new(index: Index, mapping: Option<Py<PyAny>>) -> Self {
        Self { lock: RwLock::new(index), forks: FORKS.load(Relaxed).into(), mapping }
    }

    pub fn read<R: Send>(
        &self,
        py: Python<'_>,
        n_jobs: Option<isize>,
        progress: Option<&Py<PyAny>>,
        work: impl FnOnce(&Index, &Run) -> Result<R> + Send,
    ) -> PyResult<R> {
        if self.is_stranded() && self.lock.try_read().is_err() {
            return Err(stranded());
        }
        self.require_whole_file(py)?;
        self.enter(|| {
            released(py, n_jobs, progress, |run| {
                work(&self.lock.read().unwrap_or_else(PoisonError::into_inner), run)
            })
        })
    }

    pub fn write<R: Send>(
        &self,
        py: Python<'_>,
        n_jobs: Option<isize>,
        work: impl FnOnce(&mut Index, &Run) -> Result<R> + Send,
    ) -> PyResult<R> {
        if self.is_stranded() {
            return Err(stranded());
        }
        self.require_whole_file(py)?;
        self.enter(|| {
            released(py, n_jobs, None, |run| {
                work(&mut self.lock.write().unwrap_or_else(PoisonError::into_inner), run)
            })
        })
    }

    /// Reads something small, keeping the GIL unless it has to wait.
    pub fn peek<R: Send>(
        &self,
        py: Python<'_>,
        look: impl FnOnce(&Index) -> R + Send,
    ) -> PyResult<R> {
        match self.lock.try_read() {
            Ok(index) => Ok(look(&index)),
            Err(_) => self.read(py, Some(1), None, |index, _| Ok(look(index))),
        }
    }

    /// Changes one item, to any new `row`. Releasing the GIL would cost as much as the change.
    pub fn write_one<R: Send>(
        &self,
        py: Python<'_>,
        row: Option<&Matrix>,
        work: impl FnOnce(&mut Index, &Run) -> Result<R> + Send,
    ) -> PyResult<R> {
        if let Ok(mut index) = self.lock.try_write()
            && index.is_quick_to_change(row)
        {
            return work(&mut index, &Run::inline()).map_err(refusal);
        }
        self.write(py, Some(1), work)
    }

    /// Reading a mapped page that its file no longer has would end the process.
    fn require_whole_file(&self, py: Python<'_>) -> PyResult<()> {
        let Some(mapping) = self.mapping.as_ref().map(|mapping| mapping.bind(py)) else {
            return Ok(());
        };
        if mapping.call_method0(intern!(py, "size"))?.extract::<usize>()? < mapping.len()?
            && self.lock.try_read().is_ok_and(|index| index.is_lent())
        {
            return Err(PyValueError::new_err(
                "the file of this mapped index has been cut short; load it again, and replace such \
                 a file by save or by renaming, never by writing into it",
            ));
        }
        Ok(())
    }

    /// Whether a thread that a fork left behind holds the lock, which it will never release.
    fn is_stranded(&self) -> bool {
        let forks = FORKS.load(Relaxed);
        if self.forks.load(Relaxed) != forks {
            if let Err(TryLockError::WouldBlock) = self.lock.try_write() {
                return true;
            }
            self.forks.store(forks, Relaxed);
        }
        false
    }

    fn enter<R>(&self, call: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
        let address = std::ptr::from_ref(self).addr();
        if ENTERED.with_borrow(|entered| entered.contains(&address)) {
            return Err(PyRuntimeError::new_err(
                "a signal handler cannot use the index whose call it interrupts",
            ));
        }
        ENTERED.with_borrow_mut(|entered| entered.push(address));
        let outcome = call();
        ENTERED.with_borrow_mut(Vec::pop);
        outcome
    }
}

/// Like `detached`, for work that may also refuse its input.
pub fn released<R: Send>(
    py: Python<'_>,
    n_jobs: Option<isize>,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&Run) -> Result<R> + Send,
) -> PyResult<R> {
    detached(py, n_jobs, progress, |run| Ok(work(run)))?.map_err(refusal)
}

fn stranded() -> PyErr {
    PyRuntimeError::new_err(
        "this process was forked while another thread was using the index; fork while it is idle, \
         or start processes with \"spawn\" or \"forkserver\"",
    )
}

pub fn refusal(error: Error) -> PyErr {
    match error {
        Error::Search(error) => to_python(error),
        Error::InvertedBox { row, .. } => crate::rows::from_core("boxes", row, &error),
        _ => PyValueError::new_err(error.to_string()),
    }
}
