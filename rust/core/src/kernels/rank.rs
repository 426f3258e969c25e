//! A first limit for a search, so that it need not keep every early target.
//!
//! Idea: deal the distances into lanes. The least of each lane belongs to a different target, so
//! the `k`-th least of those is no less than the `k`-th least of all, and seldom much more.
//! Cost: one comparison of a whole vector for each lane, and no branch.

pub const RANKED_LANES: usize = 16;

/// The `k`-th least of `values`, counting from 1. None is NaN.
#[inline(always)]
pub fn kth_least<T: Copy + PartialOrd>(values: &[T; RANKED_LANES], k: usize) -> T {
    let mut lesser = [0_u32; RANKED_LANES];
    for other in values {
        for (lesser, value) in lesser.iter_mut().zip(values) {
            *lesser += u32::from(other < value);
        }
    }
    // Of the values that have fewer than `k` below them, the one with the most.
    let ranked = (0..RANKED_LANES as u32)
        .zip(lesser)
        .map(|(lane, lesser)| if lesser < k as u32 { lesser << 8 | lane } else { 0 });
    values[ranked.fold(0, u32::max) as usize % RANKED_LANES]
}

/// A distance that at least `k` of `distances` are within, if they are enough to tell.
#[inline(always)]
pub fn covering<T: Copy + PartialOrd>(distances: &[T], k: usize) -> Option<T> {
    let (first, rest) = distances.as_chunks::<RANKED_LANES>().0.split_first()?;
    (1..=RANKED_LANES).contains(&k).then(|| {
        let mut least = *first;
        for run in rest {
            for (least, &distance) in least.iter_mut().zip(run) {
                *least = if distance < *least { distance } else { *least };
            }
        }
        kth_least(&least, k)
    })
}
