//! Each kernel, forced, against the plain recurrence.

use super::*;
use crate::runtime::Run;

const MODES: [Mode; 4] = [Mode::Global, Mode::Infix, Mode::Semiglobal, Mode::Local];

fn scoring(mode: Mode, unit: i32) -> Scoring {
    let letters = b"ACGT".map(|letter| vec![letter]);
    let pair =
        |x: usize, y: usize| (unit * if x == y { 2 + x as i32 } else { -1 - y as i32 }, x == y);
    Scoring::new(&letters, pair, [5 * unit, unit], mode)
}

fn plain(scoring: &Scoring, a: &[u8], b: &[u8]) -> i32 {
    let (mode, least) = (scoring.mode, if scoring.mode == Mode::Local { 0 } else { i32::FLOOR });
    let mut row: Vec<_> = (0..=b.len()).map(|column| scoring.b_end(column)).collect();
    let (mut down, mut anywhere, mut in_last_column) = (vec![i32::FLOOR; b.len() + 1], 0, 0);
    for (i, &x) in a.iter().enumerate() {
        let (above, mut across) = (row.clone(), i32::FLOOR);
        row[0] = scoring.a_end(i + 1);
        for j in 1..=b.len() {
            across = (across - scoring.extend).max(row[j - 1] - scoring.open);
            down[j] = (down[j] - scoring.extend).max(above[j] - scoring.open);
            let pair = scoring.table[scoring.code(x) as usize][scoring.code(b[j - 1]) as usize];
            row[j] = (above[j - 1] + pair).max(across).max(down[j]).max(least);
            anywhere = anywhere.max(row[j]);
        }
        in_last_column = in_last_column.max(row[b.len()]);
    }
    let in_last_row = *row.iter().max().unwrap();
    match mode {
        Mode::Global => row[b.len()],
        Mode::Infix => in_last_row,
        Mode::Semiglobal => in_last_row.max(in_last_column),
        Mode::Local => anywhere,
    }
}

/// Copies of one sequence of `len` letters, each more changed and shortened than the last.
fn family(count: usize, len: usize) -> Vec<Vec<u8>> {
    let letter = |seed: usize| b"ACGT"[(seed * seed * 2_654_435_761) >> 13 & 3];
    let copy = |number: usize| {
        let kept = (0..len).filter(|place| (place + 7 * number) % 97 >= number % 97);
        kept.map(|place| letter(place + if place % 31 < number % 9 { number } else { 0 })).collect()
    };
    (0..count).map(copy).collect()
}

fn check_lanes<W: Width>(scoring: &Scoring) -> usize {
    let (sequences, level) = (family(4, 70), simd::level());
    let targets: Vec<_> =
        sequences.iter().zip([60, 33, 4, 0]).map(|(all, len)| &all[..len]).collect();
    let mut overflows = 0;
    for query in &sequences {
        let mut block = Block::<W>::new(scoring, level, &targets);
        let scores = Run::inline().alone(|checkpoint| block.score(query, checkpoint)).unwrap();
        for (score, target) in scores.into_iter().zip(&targets) {
            assert!(score.is_none_or(|score| score == plain(scoring, query, target)));
            overflows += usize::from(score.is_none());
        }
    }
    overflows
}

#[test]
fn lanes_are_exact_or_say_that_they_overflowed() {
    for level in simd::available() {
        simd::force(level);
        assert!((1..16).contains(&check_lanes::<i8>(&scoring(Mode::Local, 2))));
        for mode in MODES {
            assert_eq!(check_lanes::<i16>(&scoring(mode, 1)), 0);
            assert!(check_lanes::<i16>(&scoring(mode, 1000)) > 0);
            assert_eq!(check_lanes::<i32>(&scoring(mode, 30_000)), 0);
        }
    }
}

#[test]
fn banded_rows_find_the_best_score() {
    for level in simd::available() {
        simd::force(level);
        let sequences = family(24, 300);
        for (mode, unit) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 200)]) {
            let scoring = scoring(mode, unit);
            for (a, b) in sequences.iter().zip(sequences.iter().cycle().skip(1)).step_by(3) {
                let alignment =
                    Run::inline().alone(|checkpoint| align(&scoring, a, b, checkpoint)).unwrap();
                assert_eq!(alignment.score, plain(&scoring, a, b));
                let count =
                    |other: u8| alignment.steps.iter().filter(|&&step| step != other).count();
                assert_eq!((count(b'D'), count(b'I')), (alignment.a.len(), alignment.b.len()));
            }
        }
    }
}

#[test]
fn a_band_holds_every_alignment_as_good_as_its_score() {
    let sequences = family(12, 120);
    for scoring in MODES.map(|mode| scoring(mode, 1)) {
        for b in &sequences {
            let a = &sequences[1];
            let found =
                Run::inline().alone(|checkpoint| align(&scoring, a, b, checkpoint)).unwrap();
            let worth = band::Worth::of(&scoring, &scoring.encode(a).unwrap());
            let slack =
                band::Band::new(a.len(), b.len(), 0).slack_for(found.score, &scoring, &worth);
            let pairs = found.steps.iter().filter(|step| b"=X".contains(step)).count();
            assert!(a.len().min(b.len()) - pairs <= slack);
        }
    }
}

#[test]
fn pairs_in_lanes_are_aligned_as_they_are_alone() {
    for level in simd::available() {
        simd::force(level);
        let sequences = family(40, 110);
        let pairs: Vec<_> = sequences.windows(2).map(|pair| [&pair[1][..], &pair[0][..]]).collect();
        for scoring in MODES.map(|mode| scoring(mode, 1)) {
            let run = Run::inline();
            let together = run.alone(|checkpoint| align_all(&scoring, &pairs, checkpoint)).unwrap();
            for (found, [a, b]) in together.into_iter().zip(&pairs) {
                assert_eq!(Ok(found), run.alone(|checkpoint| align(&scoring, a, b, checkpoint)));
            }
        }
    }
}
