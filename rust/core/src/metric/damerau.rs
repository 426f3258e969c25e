//! Damerau-Levenshtein distance: the fewest insertions, deletions, substitutions and swaps of
//! neighbours. Unlike Levenshtein's with `transpose`, it may edit swapped symbols again.

use super::letters::OnLetters;
use super::{Definition, Kind};
use crate::kernels::letters::{Damerau, EditScale};

pub const DAMERAU: Definition = Definition {
    names: &["damerau", "damerau_levenshtein"],
    kind: Kind::Strings,
    parameters: &["normalize"],
    learnt: &[],
    build: |params| {
        let is_normalized = params.flag("normalize")?;
        OnLetters::build(Damerau::new(EditScale { is_normalized }), is_normalized)
    },
};
