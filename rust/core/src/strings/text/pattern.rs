//! A pattern, in the forms that the sweep and the matcher read.

use super::dna;

/// The bytes that a position of a pattern accepts: those that equal `want` in the bits of `care`.
#[derive(Clone, Copy, PartialEq)]
pub struct Class {
    pub care: u8,
    pub want: u8,
}

pub struct Pattern {
    /// Exact for DNA and bytes. For wider codes it tests the low byte, and so accepts too much.
    pub classes: Vec<Class>,
    /// For each code, the positions that accept it, counted from the start and from the end.
    pub forward: Vec<u64>,
    pub backward: Vec<u64>,
    pub barrier: Option<usize>,
}

impl Pattern {
    /// A pattern that matches a text of codes below `alphabet` by equality.
    pub fn plain(codes: &[u32], alphabet: usize) -> Self {
        let classes = codes.iter().map(|&code| Class { care: u8::MAX, want: code as u8 }).collect();
        Self::new(classes, alphabet, None, |position| vec![codes[position] as usize])
    }

    /// The pattern of some DNA codes and, if wanted, that of the other strand. A letter of the text
    /// matches if every base that it may be does, so a run of N matches only N.
    pub fn strands(codes: &[u8], both: bool) -> Vec<Self> {
        let strands = [codes.to_vec(), dna::reverse_complement(codes)]
            .into_iter()
            .take(1 + usize::from(both));
        let pattern = |codes: Vec<u8>| {
            let classes = codes.iter().map(|code| Class { care: !code & 31, want: 0 }).collect();
            let subsets = |position: usize| {
                (1..16).filter(|set| set & !usize::from(codes[position]) == 0).collect()
            };
            Self::new(classes, usize::from(dna::BARRIER) + 1, Some(dna::BARRIER.into()), subsets)
        };
        strands.map(pattern).collect()
    }

    fn new(
        classes: Vec<Class>,
        alphabet: usize,
        barrier: Option<usize>,
        accepted: impl Fn(usize) -> Vec<usize>,
    ) -> Self {
        let (len, words) = (classes.len(), classes.len().div_ceil(64));
        let (mut forward, mut backward) = (vec![0; alphabet * words], vec![0; alphabet * words]);
        for position in 0..len {
            for code in accepted(position).into_iter().filter(|&code| code < alphabet) {
                for (table, bit) in [(&mut forward, position), (&mut backward, len - 1 - position)]
                {
                    table[code * words + bit / 64] |= 1 << (bit % 64);
                }
            }
        }
        Self { classes, forward, backward, barrier }
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }
}
