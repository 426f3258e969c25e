//! The number of edits between two strings that are nearly equal.
//!
//! Idea: cells never fall along a diagonal, so it is enough to know how far each diagonal gets on
//! `e` edits. One more edit starts from there or from a neighbour, and slides on over matches.
//! Source: Ukkonen (1985); Landau and Vishkin (1989); Berghel and Roach (1996) for transposition.
//! Cost: the square of the distance, plus one pass over the strings.

use super::short::common_prefix;
use crate::data::Symbol;

/// The most edits that are counted this way.
pub const MAX_FEW: usize = 31;

/// The number of edits, if it is at most `limit`, which is at most [`MAX_FEW`].
pub fn count_few(
    longer: &[Symbol],
    shorter: &[Symbol],
    limit: usize,
    transposes: bool,
) -> Option<usize> {
    const MAIN: usize = MAX_FEW + 1;
    let goal = MAIN + longer.len() - shorter.len();
    // On diagonal `MAIN + d`, position `p` of the shorter string faces `p + d` of the longer.
    // Each entry is one past the position reached, so that 0 is a diagonal not yet begun.
    let mut reached = [0_usize; 2 * MAIN + 1];
    for edits in 0..=limit {
        let spare = limit - edits;
        let first = (MAIN - edits.min(shorter.len())).max(goal.saturating_sub(spare));
        let mut below = *reached.get(first - 1)?;
        for diagonal in first..=(MAIN + edits.min(longer.len())).min(goal + spare) {
            let (own, above) = (reached[diagonal], reached[diagonal + 1]);
            let end = shorter.len().min(longer.len() + MAIN - diagonal);
            let is_swapped = transposes && (1..end).contains(&own) && {
                let facing = own + diagonal - MAIN;
                shorter[own] == longer[facing - 1] && shorter[own - 1] == longer[facing]
            };
            let start =
                (own + usize::from(is_swapped)).max(above).max(below.saturating_sub(1)).min(end);
            let slid = common_prefix(&shorter[start..], &longer[start + diagonal - MAIN..]);
            (below, reached[diagonal]) = (own, start + slid + 1);
        }
        if *reached.get(goal)? > shorter.len() {
            return Some(edits);
        }
    }
    None
}
