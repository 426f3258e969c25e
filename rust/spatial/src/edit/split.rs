//! Divides the entries of an overfull page in two.
//!
//! Idea: sort along each axis, and take the axis whose cuts have the least perimeter in all. Then
//! take the cut whose halves overlap least, and among those the one with the least perimeter.
//! Source: Beckmann, Kriegel, Schneider and Seeger, the R*-tree (1990).
//! Cost: O(d²) for a page of fixed size.

use crate::tree::FANOUT;

/// Two fifths of a page, as the R*-tree has it.
pub const MIN_FILL: usize = 6;
const ENTRIES: usize = FANOUT + 1;
const CUTS: usize = ENTRIES - 2 * MIN_FILL + 1;
/// Only this many of the widest axes are tried, which keeps a split cheap in many dimensions.
const MAX_AXES_TRIED: usize = 8;

type Order = [usize; ENTRIES];

/// An order of the boxes, which lie end to end, and how many of the first stay together.
pub fn split(boxes: &[f64], axes: usize, are_points: bool) -> (Order, usize) {
    let dim = boxes.len() / (2 * ENTRIES);
    let column = |column: usize| std::array::from_fn(|entry| boxes[entry * 2 * dim + column]);
    let mut sides: Vec<[[f64; ENTRIES]; 2]> =
        (0..axes).map(|axis| [column(axis), column(dim + axis)]).collect();
    if axes > MAX_AXES_TRIED {
        let width = |side: &[_; 2]| {
            let [low, high] = spans(side, 0..ENTRIES)[ENTRIES - 1];
            high - low
        };
        sides.sort_by(|a, b| width(b).total_cmp(&width(a)));
    }
    let corners =
        sides.iter().take(MAX_AXES_TRIED).flat_map(|side| &side[..if are_points { 1 } else { 2 }]);
    let plans = corners.map(|values| Plan::new(sorted(values), &sides));
    let best = plans.min_by(|a, b| a.total.total_cmp(&b.total)).expect("there is an axis");
    let cost = |cut: usize| (best.overlaps[cut], best.perimeters[cut]);
    // Starting from the middle, so that duplicates are divided evenly.
    let cut =
        (0..CUTS).fold(CUTS / 2, |chosen, cut| if cost(cut) < cost(chosen) { cut } else { chosen });
    (best.order, MIN_FILL + cut)
}

/// The costs of each cut of one order.
struct Plan {
    order: Order,
    overlaps: [f64; CUTS],
    perimeters: [f64; CUTS],
    total: f64,
}

impl Plan {
    fn new(order: Order, sides: &[[[f64; ENTRIES]; 2]]) -> Self {
        let (mut overlaps, mut perimeters) = ([1.0; CUTS], [0.0; CUTS]);
        for side in sides {
            let (heads, tails) =
                (spans(side, order.into_iter()), spans(side, order.into_iter().rev()));
            for cut in 0..CUTS {
                let (head, tail) = (heads[MIN_FILL + cut - 1], tails[ENTRIES - MIN_FILL - cut - 1]);
                perimeters[cut] += (head[1] - head[0]) + (tail[1] - tail[0]);
                overlaps[cut] *= larger(smaller(head[1], tail[1]) - larger(head[0], tail[0]), 0.0);
            }
        }
        Self { order, overlaps, perimeters, total: perimeters.iter().sum() }
    }
}

/// The interval that the first entry covers on one axis, that the first two cover, and so on.
#[inline]
fn spans(
    [lows, highs]: &[[f64; ENTRIES]; 2],
    entries: impl Iterator<Item = usize>,
) -> [[f64; 2]; ENTRIES] {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    let mut spans = [[0.0; 2]; ENTRIES];
    for (span, entry) in spans.iter_mut().zip(entries) {
        (low, high) = (smaller(lows[entry], low), larger(highs[entry], high));
        *span = [low, high];
    }
    spans
}

/// Unlike `f64::min`, which must pass over NaN, this is one instruction.
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Sorts by counting, which has no branches to mispredict.
fn sorted(values: &[f64; ENTRIES]) -> Order {
    let (mut order, mut taken) = ([0; ENTRIES], 0_u32);
    for (entry, value) in values.iter().enumerate() {
        let below = values.iter().filter(|&other| other < value).count();
        // Equal values take the next free places.
        let place = below + (taken >> below).trailing_ones() as usize;
        order[place] = entry;
        taken |= 1 << place;
    }
    order
}
