//! What a metric is given to prepare and to scan.

use std::any::Any;

use crate::data::Patterns;

/// Whatever a metric's `prepare` leaves for its `scan`.
pub type Prepared = Box<dyn Any + Send + Sync>;

/// What the targets will be scanned for, which decides how much preparation pays.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Matrix,
    /// One matrix or search of microseconds, where any set-up shows.
    SmallMatrix,
    /// The upper triangle of the targets against themselves.
    Condensed,
    /// Only `Scan::paired`.
    Paired,
    Search,
}

/// Transformed patterns, and what was prepared for the targets.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub queries: Patterns<'a>,
    pub targets: Patterns<'a>,
    pub(super) prepared: &'a (dyn Any + Send + Sync),
}

impl<'a> Operands<'a> {
    /// What `prepare` returned, which must be a `T`.
    pub fn prepared<T: Any>(&self) -> &'a T {
        self.prepared_if().expect("a metric scans with what it prepared")
    }

    pub fn prepared_if<T: Any>(&self) -> Option<&'a T> {
        self.prepared.downcast_ref()
    }
}
