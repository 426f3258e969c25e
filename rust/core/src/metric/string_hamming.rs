//! Hamming distance on strings: the positions that differ, and any extra length.

use super::letters::OnLetters;
use super::{Definition, Kind};
use crate::kernels::letters::{EditScale, Hamming};

pub const STRING_HAMMING: Definition = Definition {
    names: &["hamming"],
    kind: Kind::Strings,
    parameters: &["normalize"],
    learnt: &[],
    build: |params| {
        let is_normalized = params.flag("normalize")?;
        OnLetters::build(Hamming(EditScale { is_normalized }), is_normalized)
    },
};
