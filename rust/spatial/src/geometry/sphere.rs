//! Places on the Earth as unit vectors, among which there are no poles and no antimeridian.
//!
//! The chord between two unit vectors grows with the arc, so a Euclidean tree finds the nearest
//! place. Latitude and longitude ride along as two more coordinates, for box queries.

use std::f64::consts::{FRAC_PI_2, PI};

/// The mean radius of the Earth in metres (IUGG).
pub const RADIUS: f64 = 6_371_008.8;

pub const AXES: usize = 3;
const DIM: usize = 5;
/// Smaller sums may have lost terms to underflow.
pub const FLOOR: f64 = 1e-280;

pub fn embed(latitude: f64, longitude: f64) -> [f64; DIM] {
    let longitude = wrap(longitude);
    let (z, ring) = latitude.to_radians().sin_cos();
    let (y, x) = longitude.to_radians().sin_cos();
    // The cosine of the rounded right angle is not 0, but a pole is one place at any longitude.
    let ring = if latitude.abs() == 90.0 { 0.0 } else { ring };
    [x * ring, y * ring, z, latitude, longitude]
}

/// The same longitude in [-180, 180), without rounding.
pub fn wrap(longitude: f64) -> f64 {
    match if longitude.abs() < 360.0 { longitude } else { longitude % 360.0 } {
        turned if turned >= 180.0 => turned - 360.0,
        turned if turned < -180.0 => turned + 360.0,
        turned => turned,
    }
}

pub fn squared_chord(metres: f64) -> f64 {
    let half_angle = metres / (2.0 * RADIUS);
    if half_angle < FRAC_PI_2 { (2.0 * half_angle.sin()).powi(2) } else { f64::INFINITY }
}

#[inline]
pub fn metres(squared_chord: f64) -> f64 {
    2.0 * RADIUS * (squared_chord.sqrt() / 2.0).min(1.0).asin()
}

/// The distance between two unit vectors, given their squared chord.
#[inline]
pub fn metres_between(squared_chord: f64, a: &[f64], b: impl Iterator<Item = f64>) -> f64 {
    if squared_chord <= 2.0 {
        return metres(squared_chord);
    }
    // Long chords barely grow with the arc, so measure from the antipode instead.
    PI * RADIUS - metres(a[..AXES].iter().zip(b).map(|(a, b)| (a + b) * (a + b)).sum())
}
