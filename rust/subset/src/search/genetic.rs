//! Genetic search on bit strings, with a bit for each free feature.
//!
//! Idea: parents win tournaments; a child takes each bit from either parent, mutates, and is then
//! repaired at random to a wanted size. The best distinct strings of both generations survive.
//! Source: Siedlecki and Sklansky (1989).
//! Cost: at most one evaluation for each child, since scores are cached.

use fastrand::Rng;
use patternkit_core::error::Result;
use patternkit_core::runtime::Checkpoint;

use super::cache::Cache;
use super::problem::Search;

pub struct GeneticSettings {
    pub population: usize,
    pub generations: usize,
    /// The chance that a child has two parents.
    pub crossover: f64,
    /// The chance that each bit flips.
    pub mutation: f64,
    pub seed: u64,
}

type Bits = Vec<bool>;

impl Search<'_> {
    pub fn genetic(&self, settings: &GeneticSettings, checkpoint: &mut Checkpoint) -> Result<()> {
        let (mut rng, mut cache) = (Rng::with_seed(settings.seed), Cache::default());
        let least = self.sizes.start() - self.forced.len();
        let most = self.sizes.end() - self.forced.len();
        // The fittest first.
        let mut population: Vec<(f64, Bits)> = Vec::new();
        for generation in 0..=settings.generations {
            let (mut children, mut subsets) = (Vec::new(), Vec::new());
            for _ in 0..settings.population {
                let (mut child, ones) = if generation == 0 {
                    (vec![false; self.free.len()], least + below(&mut rng, most - least + 1))
                } else {
                    let child = settings.child(&population, &mut rng);
                    let ones = child.iter().filter(|&&bit| bit).count();
                    (child, ones.clamp(least, most))
                };
                repair(&mut child, ones, &mut rng);
                let chosen = self.free.iter().zip(&child).filter(|(_, bit)| **bit);
                subsets.push(self.with_forced(&chosen.map(|(at, _)| *at).collect::<Vec<_>>()));
                children.push(child);
                checkpoint.spend(200 + 20 * self.free.len())?;
            }
            population.extend(cache.scores(self, &subsets, checkpoint)?.into_iter().zip(children));
            population.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| b.1.cmp(&a.1)));
            population.dedup();
            population.truncate(settings.population);
            self.findings.progress().done = generation as f64 / settings.generations as f64;
        }
        Ok(())
    }
}

impl GeneticSettings {
    fn child(&self, population: &[(f64, Bits)], rng: &mut Rng) -> Bits {
        let mut parent = || {
            let winner = below(rng, population.len()).min(below(rng, population.len()));
            &population[winner].1
        };
        let (mother, father) = (parent(), parent());
        let crosses = rng.f64() < self.crossover;
        let inherit = |(&hers, &his): (&bool, &bool)| {
            let bit = if crosses && hers != his && rng.bool() { his } else { hers };
            bit ^ (rng.f64() < self.mutation)
        };
        mother.iter().zip(father).map(inherit).collect()
    }
}

/// Drawn as 64 bits, so that the stream is the same on every platform.
fn below(rng: &mut Rng, limit: usize) -> usize {
    rng.u64(..limit as u64) as usize
}

/// Flips random bits until `ones` are set.
fn repair(bits: &mut [bool], ones: usize, rng: &mut Rng) {
    let count = bits.iter().filter(|&&bit| bit).count();
    let surplus = count > ones;
    let mut places: Vec<_> = (0..bits.len()).filter(|&place| bits[place] == surplus).collect();
    for _ in 0..count.abs_diff(ones) {
        bits[places.swap_remove(below(rng, places.len()))] = !surplus;
    }
}
