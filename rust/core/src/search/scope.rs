//! What a search may return: how far each query reaches, and which ids are allowed.

use rustc_hash::FxHashSet;

pub enum Allowed<'a> {
    /// A byte for each id from 0, which is not zero if the id is allowed.
    Mask(&'a [u8]),
    Ids(FxHashSet<i64>),
}

impl Allowed<'_> {
    #[inline]
    pub fn contains(&self, id: i64) -> bool {
        match self {
            Self::Mask(mask) => mask.get(id as usize).is_some_and(|&byte| byte != 0),
            Self::Ids(ids) => ids.contains(&id),
        }
    }

    /// Each id once, in any order.
    pub fn ids(&self) -> Box<dyn Iterator<Item = i64> + '_> {
        match self {
            Self::Mask(mask) => Box::new(
                // A sparse mask is mostly runs of zeros, which one vector test passes over.
                ((0..).step_by(64).zip(mask.chunks(64)))
                    .filter(|(_, run)| run.iter().fold(0, |any, byte| any | byte) != 0)
                    .flat_map(|(first, run)| (first..).zip(run))
                    .filter_map(|(id, &byte)| (byte != 0).then_some(id)),
            ),
            Self::Ids(ids) => Box::new(ids.iter().copied()),
        }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Mask(mask) => {
                // Counting in bytes fills a vector with eight times as many.
                let set_in = |run: &[u8]| run.iter().map(|&byte| u8::from(byte != 0)).sum::<u8>();
                mask.chunks(192).map(|run| usize::from(set_in(run))).sum()
            }
            Self::Ids(ids) => ids.len(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// No query reaches farther than this, inclusive.
    pub radius: f64,
    /// A further limit for each query.
    pub radii: Option<&'a [f64]>,
    pub allowed: Option<&'a Allowed<'a>>,
}

impl From<f64> for Scope<'_> {
    fn from(radius: f64) -> Self {
        Self { radius, radii: None, allowed: None }
    }
}

impl Scope<'_> {
    #[inline]
    pub fn radius_of(&self, query: usize) -> f64 {
        self.radii.map_or(self.radius, |radii| radii[query].min(self.radius))
    }

    #[inline]
    pub fn allows(&self, id: i64) -> bool {
        self.allowed.is_none_or(|allowed| allowed.contains(id))
    }
}
