//! How the letters of a site line up with its pattern.

use super::alphabet::Alphabet;
use crate::error::Result;
use crate::kernels::affine::{self, Alignment, Mode, Scoring};
use crate::runtime::Checkpoint;

pub struct SiteAligner {
    alphabet: Alphabet,
    /// Every edit costs 1.
    scoring: Scoring,
    indels: bool,
}

impl SiteAligner {
    pub fn new(alphabet: Alphabet, indels: bool) -> Self {
        let known = (b'A'..=b'Z').chain([b'*']).filter(|&letter| alphabet.knows(letter.into()));
        let letters: Vec<_> = known.map(|letter| vec![letter]).collect();
        let pair = |x: usize, y: usize| {
            let is_match = alphabet.accepts(letters[x][0], letters[y][0]);
            (i32::from(is_match) - 1, is_match)
        };
        Self { alphabet, scoring: Scoring::new(&letters, pair, [1, 1], Mode::Global), indels }
    }

    /// Appends a line for the CIGAR, with the pattern as the read. `text` reads along the pattern's strand.
    pub fn write_cigar(
        &self,
        pattern: &[u8],
        clipped: [usize; 2],
        text: &[u8],
        lines: &mut Vec<u8>,
        checkpoint: &mut Checkpoint,
    ) -> Result<()> {
        let kept = clipped[0]..pattern.len() - clipped[1];
        let steps = if self.indels {
            affine::align(&self.scoring, &pattern[kept.clone()], text, checkpoint)?.steps
        } else {
            checkpoint.spend(30 * text.len())?;
            let step = |(&x, &y)| if self.alphabet.accepts(x, y) { b'=' } else { b'X' };
            pattern[kept.clone()].iter().zip(text).map(step).collect()
        };
        Alignment { a: kept, steps, ..Alignment::default() }.write_cigar(pattern.len(), lines)
    }
}
