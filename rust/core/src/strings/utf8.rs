//! Checks and decodes UTF-8 with no branch on any byte.
//!
//! Idea: accents fall unpredictably, so a decoder that branches on them spends most of its time on
//! wrong guesses. Here one word for each byte holds the next state for every state of the checking
//! automaton, so a step is one shift. Each byte writes the symbol so far, and the position moves on
//! only when a symbol is complete.
//! Source: the table of well-formed sequences in The Unicode Standard, section 3.9.
//! Cost: about three cycles for a byte.

use std::hint::select_unpredictable;

use crate::data::Symbol;

/// A state is the place, within a word of [`TABLE`], of the state that follows it. Any step that is
/// not listed leads to state 0, and none leads away from there.
const STATE_BITS: u64 = 6;
const COMPLETE: u64 = STATE_BITS;
const LACKS_ONE: u64 = 2 * STATE_BITS;
const LACKS_TWO: u64 = 3 * STATE_BITS;
const LACKS_THREE: u64 = 4 * STATE_BITS;
// These first bytes limit the second, to rule out long spellings, surrogates and excess.
const AFTER_E0: u64 = 5 * STATE_BITS;
const AFTER_ED: u64 = 6 * STATE_BITS;
const AFTER_F0: u64 = 7 * STATE_BITS;
const AFTER_F4: u64 = 8 * STATE_BITS;

/// A state, the first and last of some bytes, and the state that they lead to.
const STEPS: [(u64, u8, u8, u64); 16] = [
    (COMPLETE, 0x00, 0x7F, COMPLETE),
    (COMPLETE, 0xC2, 0xDF, LACKS_ONE),
    (COMPLETE, 0xE0, 0xE0, AFTER_E0),
    (COMPLETE, 0xE1, 0xEC, LACKS_TWO),
    (COMPLETE, 0xED, 0xED, AFTER_ED),
    (COMPLETE, 0xEE, 0xEF, LACKS_TWO),
    (COMPLETE, 0xF0, 0xF0, AFTER_F0),
    (COMPLETE, 0xF1, 0xF3, LACKS_THREE),
    (COMPLETE, 0xF4, 0xF4, AFTER_F4),
    (LACKS_ONE, 0x80, 0xBF, COMPLETE),
    (LACKS_TWO, 0x80, 0xBF, LACKS_ONE),
    (LACKS_THREE, 0x80, 0xBF, LACKS_TWO),
    (AFTER_E0, 0xA0, 0xBF, LACKS_ONE),
    (AFTER_ED, 0x80, 0x9F, LACKS_ONE),
    (AFTER_F0, 0x90, 0xBF, LACKS_TWO),
    (AFTER_F4, 0x80, 0x8F, LACKS_TWO),
];

/// For each byte: its steps and, in the top byte of the word, the bits that it gives to a symbol.
const TABLE: [u64; 256] = {
    let (mut table, mut step) = ([0; 256], 0);
    while step < STEPS.len() {
        let (from, first, last, to) = STEPS[step];
        let mut byte = first as usize;
        while byte <= last as usize {
            let bits = byte as u64 & (0x7F >> (byte as u8).leading_ones());
            table[byte] |= (to << from) | (bits << 56);
            byte += 1;
        }
        step += 1;
    }
    table
};

/// Writes the symbols to the start of `out`, which has a place for each byte, and gives their
/// number. Gives `None` if the bytes are not UTF-8.
#[inline(always)]
pub fn decode<T>(bytes: &[u8], out: &mut [T], store: impl Fn(Symbol) -> T) -> Option<usize> {
    let (mut state, mut symbol, mut len) = (COMPLETE, 0, 0);
    for &byte in bytes {
        let word = TABLE[usize::from(byte)];
        state = (word >> state) & ((1 << STATE_BITS) - 1);
        symbol = select_unpredictable(byte & 0xC0 == 0x80, symbol << 6, 0) | (word >> 56) as Symbol;
        out[len] = store(symbol);
        len += usize::from(state == COMPLETE);
    }
    (state == COMPLETE).then_some(len)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_decoder_after_every_pair_of_bytes() {
        for [first, second] in (0..=u16::MAX).map(u16::to_le_bytes) {
            for tail in [&b""[..], b"a", b"\x80", b"\xBFa", b"\x91\xBF", b"\x80\x80\x80"] {
                let bytes = [&[first, second], tail].concat();
                let expected = str::from_utf8(&bytes).ok();
                let expected = expected.map(|text| Vec::from_iter(text.chars().map(Symbol::from)));
                let mut out = [0; 5];
                let found = decode(&bytes, &mut out, |symbol| symbol);
                assert_eq!(found.map(|len| out[..len].to_vec()), expected);
            }
        }
    }
}
