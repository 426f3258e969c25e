//! What each edit costs, and what follows from that for bounds and for the choice of kernel.

use rustc_hash::FxHashMap;

use crate::data::{Strings, Symbol};

/// Covers the rounding of a sum of costs when it is turned into a bound.
pub const SLACK: f64 = 1.0 + 1e-6;

/// For each symbol of a query, the target symbols that have a price of their own.
pub type Substitutions = FxHashMap<Symbol, Vec<(Symbol, f64)>>;

/// Finite, non-negative costs of turning a query into a target.
///
/// Short decimals are held multiplied by `scale`, as whole numbers. Their sums are then exact, so
/// three edits of 0.1 are within 0.3. Kernels work in these units, and `finish` divides.
#[derive(Clone)]
pub struct Costs {
    pub(crate) insert: f64,
    pub(crate) delete: f64,
    pub(crate) substitute: f64,
    /// The cost of swapping two adjacent symbols, neither of which is then edited again.
    pub(crate) transpose: Option<f64>,
    substitutions: Substitutions,
    /// Whether a distance is divided by the largest that the two lengths allow.
    pub is_normalized: bool,
    pub(crate) scale: f64,
    /// The least cost of an edit that is not listed.
    cheapest: f64,
    dearest_substitution: f64,
    are_whole: bool,
    pub(crate) steps: Option<Steps>,
}

/// Costs that are small multiples of one whole number. These can be bit-sliced.
#[derive(Clone, Copy, PartialEq)]
pub struct Steps {
    pub insert: u8,
    pub delete: u8,
    pub substitute: u8,
    pub transposes: bool,
    pub unit: f64,
}

impl Steps {
    pub const EDITS: Self =
        Self { insert: 1, delete: 1, substitute: 1, transposes: false, unit: 1.0 };
    /// The most that an insertion and a deletion may cost together.
    pub const MAX_RANGE: u8 = 4;

    pub fn are_equal(self) -> bool {
        (self.insert, self.delete, self.substitute) == (1, 1, 1)
    }

    fn of(costs: [f64; 3], transpose: Option<f64>) -> Option<Self> {
        let is_exact = |cost: f64| is_whole(cost) && (1.0..1e12).contains(&cost);
        let [insert, delete, substitute] = costs.iter().copied().all(is_exact).then_some(costs)?;
        // A dearer substitution is never used: a deletion and an insertion do the same.
        let costs = [insert, delete, substitute.min(insert + delete)];
        let unit =
            costs.into_iter().fold(0, |unit, cost| greatest_common_divisor(cost as u64, unit))
                as f64;
        let [insert, delete, substitute] = costs.map(|cost| (cost / unit) as u8);
        let steps = Self { insert, delete, substitute, transposes: transpose.is_some(), unit };
        let is_small = insert.saturating_add(delete) <= Self::MAX_RANGE;
        (is_small && transpose.is_none_or(|cost| cost == unit && steps.are_equal()))
            .then_some(steps)
    }
}

fn is_whole(cost: f64) -> bool {
    cost <= Costs::MAX_WHOLE && cost as i64 as f64 == cost
}

/// The least power of ten that makes every cost whole, or 1 if none is needed or none will do.
fn decimal_scale(costs: impl Iterator<Item = f64> + Clone) -> f64 {
    if costs.clone().all(is_whole) {
        return 1.0;
    }
    let fits =
        |scale: f64| costs.clone().all(|cost| cost < 1e6 && (cost * scale).round() / scale == cost);
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6].into_iter().find(|&scale| fits(scale)).unwrap_or(1.0)
}

/// The least that each of the edits to one query can cost.
pub struct CheapestEdits {
    /// At most one for each of its symbols, cheapest first.
    listed: Vec<f64>,
    otherwise: f64,
}

impl CheapestEdits {
    /// A target within `limit` is at most this many insertions, deletions and substitutions away.
    pub fn most_edits(&self, limit: f64) -> usize {
        if self.otherwise == 0.0 {
            return usize::MAX;
        }
        let (mut left, mut count) = (limit * SLACK, 0);
        while let Some(&cost) = self.listed.get(count).filter(|&&cost| cost <= left) {
            (left, count) = (left - cost, count + 1);
        }
        count.saturating_add((left / self.otherwise) as usize)
    }
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Costs {
    /// Up to here, `f64` holds every whole number.
    pub const MAX_WHOLE: f64 = (1_u64 << 53) as f64;

    pub fn new(
        weights: [f64; 3],
        transpose: Option<f64>,
        mut substitutions: Substitutions,
        is_normalized: bool,
    ) -> Self {
        let given =
            substitutions.values().flatten().map(|&(_, cost)| cost).chain(weights).chain(transpose);
        let scale = decimal_scale(given);
        let scaled = |cost: f64| if scale == 1.0 { cost } else { (cost * scale).round() };
        let (weights, transpose) = (weights.map(scaled), transpose.map(scaled));
        substitutions.values_mut().flatten().for_each(|(_, cost)| *cost = scaled(*cost));
        let [insert, delete, substitute] = weights;
        let listed = || substitutions.values().flatten().map(|&(_, cost)| cost);
        Self {
            insert,
            delete,
            substitute,
            transpose,
            is_normalized,
            scale,
            // A transposition counts as the two edits that could replace it.
            cheapest: weights
                .into_iter()
                .chain(transpose.map(|cost| cost / 2.0))
                .fold(f64::INFINITY, f64::min),
            dearest_substitution: listed().fold(substitute, f64::max),
            are_whole: listed().chain(weights).chain(transpose).all(is_whole),
            steps: Steps::of(weights, transpose).filter(|_| substitutions.is_empty()),
            substitutions,
        }
    }

    /// Whether every distance is a whole number.
    pub fn are_whole(&self) -> bool {
        self.are_whole && self.is_reported_raw()
    }

    pub(crate) fn is_reported_raw(&self) -> bool {
        self.scale == 1.0 && !self.is_normalized
    }

    /// The cost of any insertion, deletion or substitution, if they are equal and the only edits.
    pub fn common(&self) -> Option<f64> {
        self.counted().filter(|steps| !steps.transposes).map(|steps| steps.unit)
    }

    /// The steps, if every edit costs the same, so that edits need only be counted.
    pub fn counted(&self) -> Option<Steps> {
        self.steps.filter(|steps| steps.are_equal())
    }

    /// The costs of insertion and deletion, if no other edit ever pays and their sums are exact.
    pub fn only_gaps(&self) -> Option<[f64; 2]> {
        let both = self.insert + self.delete;
        let is_plain = self.transpose.is_none() && self.substitutions.is_empty();
        (is_plain && self.are_whole && 0.0 < both && both <= self.substitute.min(1e6))
            .then_some([self.insert, self.delete])
    }

    /// The costs of insertion, deletion and substitution, if they are whole and the only edits.
    pub(super) fn whole_weights(&self) -> Option<[i64; 3]> {
        let weights = [self.insert, self.delete, self.substitute];
        let is_plain = self.transpose.is_none() && self.substitutions.is_empty();
        (is_plain && self.are_whole && weights.iter().all(|&weight| weight < 1e9))
            .then(|| weights.map(|weight| weight as i64))
    }

    /// No two strings of these lengths are farther apart, before normalising.
    pub fn ceiling(&self, query_len: usize, target_len: usize) -> f64 {
        self.real_ceiling(query_len as f64, target_len as f64)
    }

    #[inline(always)]
    pub(super) fn real_ceiling(&self, query_len: f64, target_len: f64) -> f64 {
        let shared = if query_len < target_len { query_len } else { target_len };
        let surplus = (query_len - shared) * self.delete + (target_len - shared) * self.insert;
        shared * self.dearest_substitution.min(self.insert + self.delete) + surplus
    }

    /// The most that one symbol of a query can add to a ceiling.
    pub fn dearest_per_symbol(&self) -> f64 {
        self.ceiling(1, 1).max(self.delete)
    }

    pub fn cheapest_edits(&self, strings: &Strings, query: usize) -> CheapestEdits {
        let mut listed = Vec::new();
        if !self.substitutions.is_empty() {
            strings.for_each(query, |symbol| {
                let least = self.listed_for(symbol).iter().map(|&(_, cost)| cost).reduce(f64::min);
                listed.extend(least.filter(|&cost| cost < self.cheapest));
            });
            listed.sort_by(f64::total_cmp);
        }
        CheapestEdits { listed, otherwise: self.cheapest }
    }

    pub(crate) fn listed_for(&self, symbol: Symbol) -> &[(Symbol, f64)] {
        self.substitutions.get(&symbol).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn of_change(&self, from: Symbol, to: Symbol) -> f64 {
        let listed = self.listed_for(from).iter().find(|&&(symbol, _)| symbol == to);
        if from == to { 0.0 } else { listed.map_or(self.substitute, |&(_, cost)| cost) }
    }
}
