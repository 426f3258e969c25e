//! Jaro distance: 1 minus the mean of the share of each string that matches nearby in the other,
//! and the share of those matches that are in order.

use super::letters::OnLetters;
use super::{Definition, Kind};
use crate::kernels::letters::Jaro;

pub const JARO: Definition = Definition {
    names: &["jaro"],
    kind: Kind::Strings,
    parameters: &[],
    learnt: &[],
    build: |_| OnLetters::build(Jaro { prefix_weight: 0.0 }, true),
};
