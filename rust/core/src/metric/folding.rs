//! The fold options, which every metric on strings takes. Strings are folded as they are read, so
//! that no kernel or index need know of them.

use super::{Checked, Params};
use crate::kernels::fold::Folding;

pub const FOLD_OPTIONS: [&str; 5] =
    ["fold_case", "fold_accents", "fold_unicode", "fold_punctuation", "sort_words"];

impl Folding {
    pub fn new(params: &Params) -> Checked<Self> {
        let [case, accents, unicode, punctuation, word_order] =
            FOLD_OPTIONS.map(|name| params.flag(name));
        Ok(Self {
            case: case?,
            accents: accents?,
            unicode: unicode?,
            punctuation: punctuation?,
            word_order: word_order?,
        })
    }
}
