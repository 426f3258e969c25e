//! Levenshtein distance: the least cost of the edits that turn a query into a target.

use super::{
    Capabilities, Checked, Definition, Invalid, Kind, Metric, Operands, Pair, Params, Patterns,
    Prepared, Purpose, Value,
};
use crate::data::Symbol;
use crate::error::Result;
use crate::kernels::Scan;
use crate::kernels::edit::{Costs, Edit, Packed, PairMeter, Substitutions};
use crate::kernels::fold::Folding;
use crate::runtime::{Checkpoint, Run};

pub const LEVENSHTEIN: Definition = Definition {
    names: &["levenshtein"],
    kind: Kind::Strings,
    parameters: &["weights", "substitutions", "transpose", "normalize"],
    learnt: &[],
    build: |params| Ok(Box::new(Levenshtein::new(params)?)),
};

pub struct Levenshtein {
    pub costs: Costs,
    /// The costs of an insertion, a deletion and a substitution, as given.
    weights: [f64; 3],
    /// The substitutions that have a price of their own, in order.
    pub substitutions: Vec<(Symbol, Symbol, f64)>,
}

impl Levenshtein {
    pub fn new(params: &Params) -> Checked<Self> {
        let weights = params.get("weights").map_or(Ok([1.0; 3]), as_weights)?;
        let substitutions = params.get("substitutions").map_or(Ok(vec![]), as_substitutions)?;
        let is_plain = params.iter().next().is_none();
        let substitutions =
            if is_plain { substitutions } else { folded(substitutions, Folding::new(params)?) };
        let transpose = match params.get("transpose") {
            None => None,
            Some(Value::Bool(is_allowed)) => is_allowed.then_some(weights[2]),
            Some(cost) => Some(as_cost(cost, || "transpose, if not True or False,".into())?),
        };
        let mut table = Substitutions::default();
        for &(from, to, cost) in &substitutions {
            table.entry(from).or_default().push((to, cost));
        }
        let costs = Costs::new(weights, transpose, table, params.flag("normalize")?);
        Ok(Self { costs, weights, substitutions })
    }

    fn asymmetry(&self) -> Option<String> {
        let [insert, delete, substitute] = self.weights;
        if insert != delete {
            return Some(format!(
                "symmetric costs, but weights=({insert}, {delete}, {substitute}) prices insertion \
                 and deletion differently; make them equal, or compare in both directions"
            ));
        }
        let &(from, to, _) = (self.substitutions.iter()).find(|&&(from, to, _)| {
            self.costs.of_change(from, to) != self.costs.of_change(to, from)
        })?;
        Some(format!(
            "symmetric costs, but substitutions prices {} and {} differently; list both",
            key(from, to),
            key(to, from)
        ))
    }
}

impl Metric for Levenshtein {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            asymmetry: self.asymmetry(),
            is_normalized: self.costs.is_normalized,
            lanes: 512,
            ..Capabilities::SYMMETRIC
        }
    }

    fn distance(&self, pair: &mut Pair, checkpoint: &mut Checkpoint) -> Result<f64> {
        let [a, b] = pair.strings();
        let sum = PairMeter::default().distance(&self.costs, a, b, f64::INFINITY, checkpoint)?;
        Ok(self.costs.finish(sum, f64::INFINITY, a.len(), b.len()))
    }

    fn prepare(&self, targets: Patterns, purpose: Purpose, run: &Run) -> Result<Prepared> {
        Ok(Box::new(match purpose {
            Purpose::Paired => Packed::none(),
            // A triangle can skip only whole blocks, so it gets several.
            Purpose::Condensed => Packed::new(targets.strings(), 4, run)?,
            _ => Packed::new(targets.strings(), 1, run)?,
        }))
    }

    fn scan<'a>(&'a self, operands: Operands<'a>, _: &Run) -> Result<Box<dyn Scan + 'a>> {
        let (queries, targets) = (operands.queries.strings(), operands.targets.strings());
        Ok(Box::new(Edit { queries, targets, packed: operands.prepared(), costs: &self.costs }))
    }

    fn integer_bound(&self, [query, target]: [usize; 2]) -> Option<f64> {
        self.costs.are_whole().then(|| self.costs.ceiling(query, 0) + self.costs.ceiling(0, target))
    }

    fn similarity(&self, distance: f64, [query, target]: [usize; 2]) -> f64 {
        let Self { costs, .. } = self;
        let is_share = costs.is_normalized || distance == 0.0;
        1.0 - if is_share {
            distance
        } else {
            (distance * costs.scale / costs.ceiling(query, target)).min(1.0)
        }
    }

    fn mirrored(&self) -> Option<Params> {
        let [insert, delete, substitute] = self.weights;
        let reversed =
            self.substitutions.iter().map(|&(from, to, cost)| (key(to, from), cost.into()));
        let params = Params::default().with("weights", vec![delete, insert, substitute]);
        Some(params.with("substitutions", Value::Map(reversed.collect())))
    }

    fn edit_costs(&self) -> Option<&Costs> {
        Some(&self.costs)
    }
}

/// The substitutions as they apply to folded text. Those that fold together take the least cost.
fn folded(listed: Vec<(Symbol, Symbol, f64)>, folding: Folding) -> Vec<(Symbol, Symbol, f64)> {
    if folding == Folding::default() {
        return listed;
    }
    let fold = |(from, to, cost)| Some((folding.symbol(from)?, folding.symbol(to)?, cost));
    let mut listed =
        Vec::from_iter(listed.into_iter().filter_map(fold).filter(|(from, to, _)| from != to));
    listed.sort_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
    listed.dedup_by_key(|&mut (from, to, _)| (from, to));
    listed
}

fn key(from: Symbol, to: Symbol) -> Value {
    Value::List(vec![Value::Text(vec![from]), Value::Text(vec![to])])
}

fn is_cost(cost: f64) -> bool {
    (0.0..f64::INFINITY).contains(&cost)
}

fn as_cost(value: &Value, name: impl Fn() -> String) -> Checked<f64> {
    let complaint = || format!("{} must be a finite number of 0 or more, not {value}", name());
    match value.number() {
        Some(cost) if is_cost(cost) => Ok(cost),
        None if !matches!(value, Value::Bool(_)) => Err(Invalid::Type(complaint())),
        _ => Err(Invalid::Value(complaint())),
    }
}

fn as_weights(weights: &Value) -> Checked<[f64; 3]> {
    let complaint = |expected: &str| {
        format!("weights must be {expected} (insert, delete, substitute), not {weights}")
    };
    let numbers = match weights {
        Value::List(items) => items.iter().map(Value::number).collect(),
        _ => weights.array().filter(|array| array.shape.len() == 1).map(|array| array.values),
    };
    let numbers = numbers.ok_or_else(|| Invalid::Type(complaint("three numbers")))?;
    let costs = <[f64; 3]>::try_from(numbers).ok().filter(|all| all.iter().copied().all(is_cost));
    costs.ok_or_else(|| Invalid::Value(complaint("three finite numbers of 0 or more")))
}

fn as_substitutions(table: &Value) -> Checked<Vec<(Symbol, Symbol, f64)>> {
    const EXAMPLE: &str = "such as {('0', 'O'): 0.25}";
    let Value::Map(table) = table else {
        return Err(Invalid::Type(format!("substitutions must be a dict, {EXAMPLE}")));
    };
    let character = |item: &Value| match item {
        Value::Text(symbols) if symbols.len() == 1 => Some(symbols[0]),
        Value::Bytes(bytes) if bytes.len() == 1 => Some(bytes[0].into()),
        _ => None,
    };
    let mut listed = Vec::new();
    for (key, cost) in table {
        let pair = match key {
            Value::List(pair) if pair.len() == 2 => character(&pair[0]).zip(character(&pair[1])),
            _ => None,
        };
        let (from, to) = pair.ok_or_else(|| {
            Invalid::Value(format!(
                "each key of substitutions must be two single characters, {EXAMPLE}, not {key}"
            ))
        })?;
        let cost = as_cost(cost, || format!("substitutions[{key}]"))?;
        if from != to {
            listed.push((from, to, cost));
        } else if cost != 0.0 {
            let complaint = format!("substitutions[{key}] must be 0: keeping a character is free");
            return Err(Invalid::Value(complaint));
        }
    }
    listed.sort_by_key(|&(from, to, _)| (from, to));
    if listed.windows(2).any(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
        let complaint = "substitutions lists one pair both as str and as bytes; keep one";
        return Err(Invalid::Value(complaint.into()));
    }
    Ok(listed)
}
