//! What measuring one pair needs, kept from pair to pair.

use std::num::Wrapping;

use crate::data::Symbol;
use crate::kernels::edit::myers::Deltas;

/// The most symbols that [`Positions`] holds. Longer strings are taken a strip at a time.
pub const STRIP: usize = 64;
const SLOTS: usize = 256;

#[derive(Default)]
pub struct Scratch {
    pub(super) positions: Positions,
    /// What one strip hands to the next, for each column.
    pub(super) borders: Vec<Deltas>,
    pub(super) carries: Vec<bool>,
    pub(super) texts: [Vec<Symbol>; 2],
}

/// Where each symbol stands in a strip: a hash table in which bytes never collide.
pub struct Positions {
    symbols: [Symbol; SLOTS],
    bits: [u64; SLOTS],
    used: [u8; STRIP],
    len: usize,
}

impl Default for Positions {
    fn default() -> Self {
        Self { symbols: [0; SLOTS], bits: [0; SLOTS], used: [0; STRIP], len: 0 }
    }
}

impl Positions {
    #[inline]
    pub fn load(&mut self, strip: &[Symbol]) {
        self.used[..self.len].iter().for_each(|&slot| self.bits[usize::from(slot)] = 0);
        self.len = strip.len();
        for (at, &symbol) in strip.iter().enumerate() {
            let slot = self.slot(symbol);
            (self.symbols[slot], self.used[at]) = (symbol, slot as u8);
            self.bits[slot] |= 1 << at;
        }
    }

    #[inline(always)]
    pub fn of(&self, symbol: Symbol) -> Wrapping<u64> {
        Wrapping(self.bits[self.slot(symbol)])
    }

    #[inline(always)]
    fn slot(&self, symbol: Symbol) -> usize {
        let mut slot = symbol as usize % SLOTS;
        // One test, which nearly always fails, where two would be hard to predict.
        while self.bits[slot].min(u64::from(self.symbols[slot] ^ symbol)) != 0 {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }
}
