//! Reads the parameters of an alignment, and turns them into whole numbers for the kernels.

use rustc_hash::FxHashMap;

use crate::kernels::affine::{MAX_LETTERS, Mode, Scoring};
use crate::metric::{Checked, Invalid, Params, Value};

/// Each file is the lower triangle of a table as NCBI distributes it. BLOSUM is by Henikoff and
/// Henikoff (1992), PAM by Dayhoff, Schwartz and Orcutt (1978), and NUC.4.4 by Todd Lowe (1992).
const MATRICES: [(&str, &str); 10] = [
    ("BLOSUM45", include_str!("matrices/blosum45.txt")),
    ("BLOSUM50", include_str!("matrices/blosum50.txt")),
    ("BLOSUM62", include_str!("matrices/blosum62.txt")),
    ("BLOSUM80", include_str!("matrices/blosum80.txt")),
    ("BLOSUM90", include_str!("matrices/blosum90.txt")),
    ("PAM30", include_str!("matrices/pam30.txt")),
    ("PAM70", include_str!("matrices/pam70.txt")),
    ("PAM250", include_str!("matrices/pam250.txt")),
    ("NUC.4.4", include_str!("matrices/nuc44.txt")),
    ("EDNAFULL", include_str!("matrices/nuc44.txt")),
];
/// Each nucleotide code stands at the place whose bits are its bases, less 1.
const NUCLEOTIDES: &[u8] = b"ACMGRSVTWYHKDBN";
/// Scores are multiplied by the first of these that makes them all whole.
const SCALES: [f64; 10] = [1.0, 2.0, 4.0, 5.0, 8.0, 10.0, 20.0, 50.0, 100.0, 1000.0];
const MAX_SCORE: f64 = 100_000.0;

/// The scores of pairs of letters, each of which may have several spellings.
struct Table {
    letters: Vec<Vec<u8>>,
    /// For each pair, row by row: its score, and whether a CIGAR calls it a match.
    pairs: Vec<(f64, bool)>,
}

impl Table {
    fn new(letters: &[u8], pair: impl Fn(usize, usize) -> (f64, bool)) -> Self {
        let count = letters.len();
        let pairs = (0..count * count).map(|place| pair(place / count, place % count)).collect();
        Self { letters: letters.iter().map(|&letter| vec![letter]).collect(), pairs }
    }

    /// Reads U as T among nucleotides, and the rare amino acids as X.
    fn with_aliases(mut self) -> Self {
        let (letter, aliases) =
            if self.letters.len() == NUCLEOTIDES.len() { (b'T', "U") } else { (b'X', "JOU") };
        self.letters
            .iter_mut()
            .filter(|own| own[0] == letter)
            .for_each(|own| own.extend(aliases.bytes()));
        self
    }

    fn published(name: &str) -> Checked<Self> {
        let Some((_, text)) = MATRICES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
        else {
            let known = MATRICES.map(|(known, _)| known).join(", ");
            return Err(Invalid::Value(format!(
                "no matrix is called '{name}'; there are {known} and IUPAC"
            )));
        };
        let letters: Vec<_> = text.lines().map(|line| line.as_bytes()[0]).collect();
        let numbers = |line: &str| {
            line[1..].split_whitespace().map(|score| score.parse().expect("a number")).collect()
        };
        let rows: Vec<Vec<f64>> = text.lines().map(numbers).collect();
        Ok(Self::new(&letters, |x, y| (rows[x.max(y)][x.min(y)], x == y)).with_aliases())
    }

    /// A pair that is listed in one order only has that score in both.
    fn listed(entries: &[(Value, Value)]) -> Checked<Self> {
        let mut scores = FxHashMap::default();
        let mut add = |pair: Option<String>, key: &Value, score: &Value| match (
            pair.as_deref().map(str::as_bytes),
            score.number(),
        ) {
            (Some(&[x, y]), Some(score)) if x.is_ascii() => {
                match scores.insert([x, y].map(|letter| letter.to_ascii_uppercase()), score) {
                    Some(other) if other != score => Err(Invalid::Value(format!(
                        "matrix gives {key} two scores, since letter case is ignored"
                    ))),
                    _ => Ok(()),
                }
            }
            _ => Err(Invalid::Type(format!(
                "matrix must map pairs of ASCII letters to numbers, but maps {key} to {score}"
            ))),
        };
        for (key, value) in entries {
            match (key, value) {
                (_, Value::Map(row)) => row.iter().try_for_each(|(other, score)| {
                    add([key, other].map(Value::text).into_iter().collect(), key, score)
                }),
                (Value::List(pair), _) => add(pair.iter().map(Value::text).collect(), key, value),
                _ => add(key.text(), key, value),
            }?;
        }
        let mut letters: Vec<_> = scores.keys().flatten().copied().collect();
        letters.sort_unstable();
        letters.dedup();
        if !(1..=MAX_LETTERS).contains(&letters.len()) {
            return Err(Invalid::Value(format!(
                "matrix must have 1 to {MAX_LETTERS} letters, not {}",
                letters.len()
            )));
        }
        let score = |x: u8, y: u8| scores.get(&[x, y]).or(scores.get(&[y, x])).copied();
        for &x in &letters {
            if let Some(&y) = letters.iter().find(|&&y| score(x, y).is_none()) {
                return Err(Invalid::Value(format!(
                    "matrix has no score for {:?}",
                    (x as char, y as char)
                )));
            }
        }
        Ok(Self::new(&letters, |x, y| (score(letters[x], letters[y]).unwrap_or_default(), x == y)))
    }

    /// The table, and whether it comes from `match` and `mismatch`.
    fn of(params: &Params) -> Checked<(Self, bool)> {
        let (same, other) = (params.number("match")?, params.number("mismatch")?);
        let scores = [other.unwrap_or(-3.0), same.unwrap_or(2.0)];
        if scores[0] >= scores[1] {
            return Err(Invalid::Value(format!(
                "match and mismatch are signed scores, so mismatch ({}) must be less than match ({})",
                scores[0], scores[1]
            )));
        }
        let scored = |is_match: bool| (scores[usize::from(is_match)], is_match);
        let matrix = params.get("matrix");
        Ok(match (matrix, matrix.and_then(Value::text)) {
            (None, _) => (Self::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*", |x, y| scored(x == y)), true),
            (_, Some(name)) if name.eq_ignore_ascii_case("IUPAC") => {
                (Self::new(NUCLEOTIDES, |x, y| scored((x + 1) & (y + 1) != 0)).with_aliases(), true)
            }
            _ if same.or(other).is_some() => {
                return Err(Invalid::Value("pass either matrix, or match and mismatch".into()));
            }
            (_, Some(name)) => (Self::published(&name)?, false),
            (Some(Value::Map(entries)), _) => (Self::listed(entries)?, false),
            (Some(matrix), _) => {
                return Err(Invalid::Type(format!(
                    "matrix must be a name such as \"BLOSUM62\", or a dict of scores by pair of letters, not {matrix}"
                )));
            }
        })
    }
}

/// The scoring, and how many of its units make 1.
pub fn scoring_of(params: &Params) -> Checked<(Scoring, f64)> {
    let mode = match params.choice("mode", &["global", "local", "semiglobal", "infix"])? {
        Some("local") => Mode::Local,
        Some("semiglobal") => Mode::Semiglobal,
        Some("infix") => Mode::Infix,
        _ => Mode::Global,
    };
    let (table, is_plain) = Table::of(params)?;
    let open = params.number("gap_open")?.unwrap_or(if is_plain { 5.0 } else { 11.0 });
    let extend = params.number("gap_extend")?.unwrap_or(open.min(if is_plain { 2.0 } else { 1.0 }));
    if !(0.0..=open).contains(&extend) {
        return Err(Invalid::Value(format!(
            "a gap of n costs gap_open + (n - 1) * gap_extend, which needs gap_open >= gap_extend >= 0, \
             but they are {open} and {extend}"
        )));
    }
    let all = || table.pairs.iter().map(|pair| pair.0).chain([open, extend]);
    let is_whole = |score: f64| (score - score.round()).abs() < 1e-9 && score.abs() <= MAX_SCORE;
    let Some(scale) = SCALES.into_iter().find(|scale| all().all(|score| is_whole(score * scale)))
    else {
        return Err(Invalid::Value(format!(
            "scores and gap costs must have at most three decimals, and be at most {MAX_SCORE} times \
             their smallest step; round them"
        )));
    };
    let whole = |score: f64| (score * scale).round() as i32;
    let pair = |x, y| {
        let (score, is_match) = table.pairs[x * table.letters.len() + y];
        (whole(score), is_match)
    };
    Ok((Scoring::new(&table.letters, pair, [open, extend].map(whole), mode), scale))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_published_matrix_is_whole_and_symmetric() {
        for (name, _) in MATRICES {
            let (scoring, scale) = scoring_of(&Params::default().with("matrix", name)).unwrap();
            assert!(scale == 1.0 && scoring.is_symmetric() && scoring.knows(b'u'));
        }
    }
}
