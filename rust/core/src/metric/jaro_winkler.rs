//! Jaro-Winkler distance: Jaro's, less a share for each of up to four leading symbols in common.

use super::letters::OnLetters;
use super::{Definition, Invalid, Kind};
use crate::kernels::letters::Jaro;

pub const JARO_WINKLER: Definition = Definition {
    names: &["jaro_winkler"],
    kind: Kind::Strings,
    parameters: &["prefix_weight"],
    learnt: &[],
    build: |params| match params.number("prefix_weight")?.unwrap_or(0.1) {
        prefix_weight @ 0.0..=0.25 => OnLetters::build(Jaro { prefix_weight }, true),
        other => Err(Invalid::Value(format!("prefix_weight must be from 0 to 0.25, not {other}"))),
    },
};
