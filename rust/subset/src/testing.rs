//! Seeded problems for the unit tests.

use fastrand::Rng;
use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, Run};

use crate::Subset;
use crate::separability::{Model, Separability, Term};
use crate::validation::{Fold, Sample};

pub fn alone<R>(work: impl FnOnce(&mut Checkpoint) -> Result<R>) -> R {
    Run::inline().alone(work).unwrap()
}

/// One term, whose matrix is the identity plus three shared factors.
pub fn criterion(features: usize, rank: usize, log_weight: f64, seed: u64) -> Separability {
    let mut rng = Rng::with_seed(seed);
    let mut draw =
        |rows: usize| Vec::from_iter((0..rows * features).map(|_| rng.f64() * 2.0 - 1.0));
    let (factors, gaps) = (draw(3), draw(rank));
    let product = |a: usize, b: usize| factors.chunks(features).map(|f| f[a] * f[b]).sum::<f64>();
    let matrix =
        Vec::from_iter((0..features * features).map(|at| product(at / features, at % features)));
    let diagonal = Vec::from_iter((0..features).map(|at| 1.0 + product(at, at)));
    let model = Model::new(vec![Term::new(&matrix, &diagonal, &gaps, log_weight)], 0.0);
    alone(|checkpoint| Separability::new(model, None, 0.25, 1.0, checkpoint))
}

pub fn subsets(features: usize, size: usize) -> impl Iterator<Item = Subset> {
    let masks = (0..1usize << features).filter(move |mask| mask.count_ones() as usize == size);
    masks.map(move |mask| (0..features).filter(|at| mask >> at & 1 == 1).collect())
}

/// Two classes on a 4 × 4 grid, in one fold.
pub fn grid_sample() -> Sample {
    let mut rng = Rng::with_seed(3);
    let columns = (0..2 * 120).map(|_| f64::from(rng.u8(..4))).collect();
    let labels = (0..120).map(|_| rng.usize(..2)).collect();
    let folds = vec![Fold { train: (0..83).collect(), test: (83..120).collect() }];
    Sample { columns, features: 2, labels, classes: 2, folds }
}
