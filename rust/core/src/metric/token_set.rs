//! Token-set distance: ignores the order and repeats of words, and is 0 if one string has all the
//! words of the other.

use super::letters::OnLetters;
use super::{Definition, Kind};
use crate::kernels::letters::TokenSet;

pub const TOKEN_SET: Definition = Definition {
    names: &["token_set"],
    kind: Kind::Strings,
    parameters: &[],
    learnt: &[],
    build: |_| OnLetters::build(TokenSet, true),
};
