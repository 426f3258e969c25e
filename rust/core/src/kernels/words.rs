//! Splits text into words, as Python's `str.split` does.

use crate::data::Symbol;

pub const SPACE: Symbol = b' ' as Symbol;

#[inline]
pub fn is_space(symbol: Symbol) -> bool {
    match symbol {
        0x21..0x80 => false,
        0x1c..=0x20 => true,
        _ => char::from_u32(symbol).is_some_and(char::is_whitespace),
    }
}

#[inline]
pub fn words(text: &[Symbol]) -> impl Iterator<Item = &[Symbol]> {
    text.split(|&symbol| is_space(symbol)).filter(|word| !word.is_empty())
}
