//! Whether two sets of points come within a radius of each other, without trying every pair.
//!
//! Idea: only points within reach of the other set's bounding box can matter. If many remain, the
//! larger set is halved along its widest axis, which shrinks its box.

/// Unused axes are zero.
pub type Point = [f64; 3];

/// Up to this many pairs are simply tried.
const FEW_PAIRS: usize = 128;

/// Sums in the order of the axes, as the reference evaluation of Euclidean distance does.
#[inline]
pub fn squared_distance(a: &Point, b: &Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2) + (a[2] - b[2]).powi(2)
}

/// Whether any pair is within the squared radius `reach`.
pub fn touch(a: &[Point], b: &[Point], reach: f64) -> bool {
    let any_pair = |a: &[Point], b: &[Point]| {
        a.iter().any(|a| b.iter().any(|b| squared_distance(a, b) <= reach))
    };
    if a.len() * b.len() <= FEW_PAIRS {
        return any_pair(a, b);
    }
    // Between dense cells that touch at all, one of the first few pairs usually does.
    if any_pair(&a[..a.len().min(4)], &b[..b.len().min(4)]) {
        return true;
    }
    let a = near_box(a, b, reach);
    let b = near_box(b, &a, reach);
    let (mut larger, smaller) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    if larger.len() * smaller.len() <= FEW_PAIRS {
        return any_pair(&larger, &smaller);
    }
    let [low, high] = bounding_box(&larger);
    let widest = (0..3).max_by(|&i, &j| (high[i] - low[i]).total_cmp(&(high[j] - low[j])));
    let (axis, middle) = (widest.unwrap_or(0), larger.len() / 2);
    larger.select_nth_unstable_by(middle, |p, q| p[axis].total_cmp(&q[axis]));
    touch(&larger[..middle], &smaller, reach) || touch(&larger[middle..], &smaller, reach)
}

pub fn bounding_box(points: &[Point]) -> [Point; 2] {
    let (mut low, mut high) = ([f64::INFINITY; 3], [f64::NEG_INFINITY; 3]);
    for point in points {
        for axis in 0..3 {
            low[axis] = if point[axis] < low[axis] { point[axis] } else { low[axis] };
            high[axis] = if point[axis] > high[axis] { point[axis] } else { high[axis] };
        }
    }
    [low, high]
}

/// The squared distance to a box. Rounding is monotone, so no point of the box is found nearer.
#[inline]
pub fn squared_gap(point: &Point, [low, high]: &[Point; 2]) -> f64 {
    squared_distance(point, &std::array::from_fn(|axis| point[axis].max(low[axis]).min(high[axis])))
}

fn near_box(points: &[Point], others: &[Point], reach: f64) -> Vec<Point> {
    let bounds = bounding_box(others);
    points.iter().filter(|point| squared_gap(point, &bounds) <= reach).copied().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_slanted_lines_touch_at_exactly_their_least_distance() {
        let line = |shift: f64| {
            (0..300).map(|at| [f64::from(at) + shift, f64::from(at), 0.0]).collect::<Vec<_>>()
        };
        let (a, b) = (line(0.0), line(10.0));
        assert!(touch(&a, &b, 50.0));
        assert!(!touch(&a, &b, 50.0_f64.next_down()));
    }
}
