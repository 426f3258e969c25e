//! Partial distance: the fewest edits from the shorter string to any span of the longer, over the
//! shorter's length.

use super::letters::OnLetters;
use super::{Definition, Kind};
use crate::kernels::letters::Partial;

pub const PARTIAL: Definition = Definition {
    names: &["partial"],
    kind: Kind::Strings,
    parameters: &[],
    learnt: &[],
    build: |_| OnLetters::build(Partial, true),
};
