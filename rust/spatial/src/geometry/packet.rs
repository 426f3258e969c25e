//! Up to sixteen points that lie close together, and go through a tree as one query.
//!
//! The points take the SIMD lanes, and the tree's entries come one at a time. Each gap is the same
//! as with the roles reversed, so the sums are those of a single query to the last bit.

use fearless_simd::prelude::*;
use patternkit_core::data::{Matrix, Values};
use patternkit_core::kernels::vector::Term;
use patternkit_core::search::Match;

use super::sums::{over_wrapped_gaps, plain_sums};
use super::{Frame, Geometry, Probe};
use crate::tree::{Boxes, Corners, FANOUT, Page, Pages, Row, Wide, key, load, store, with_corners};

/// In more dimensions, even close points want mostly different leaves.
const MAX_AXES: usize = 4;

/// An item, and its sum from each member.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Candidate {
    pub sums: Row,
    id: i64,
    leaf: u32,
    lane: u32,
}

pub struct Packet {
    pub len: usize,
    /// The box round the members.
    pub hull: Probe,
    /// The members in the caller's coordinates, and in those that distances depend on.
    given: [Row; MAX_AXES],
    coordinates: [Row; MAX_AXES],
    axes: usize,
    /// Sums settle most distances, so a member's probe is aimed only when it is needed.
    probes: Vec<Probe>,
    /// A bit for each that has been.
    aimed: u32,
}

impl Packet {
    pub fn suits(geometry: &Geometry) -> bool {
        geometry.scales.len() <= MAX_AXES
    }

    pub fn new(geometry: &Geometry) -> Self {
        Self {
            probes: (0..FANOUT).map(|_| Probe::new(geometry)).collect(),
            aimed: 0,
            given: Default::default(),
            len: 0,
            hull: Probe::new(geometry),
            coordinates: Default::default(),
            axes: geometry.scales.len(),
        }
    }

    /// Takes up some rows of points.
    #[inline]
    pub fn take_queries(&mut self, geometry: &Geometry, queries: &Matrix, rows: &[u32]) {
        for (axis, given) in self.given[..geometry.dim].iter_mut().enumerate() {
            given
                .iter_mut()
                .zip(rows)
                .for_each(|(own, &row)| *own = queries.get(row as usize, axis));
        }
        self.close(geometry, rows.len(), matches!(geometry.frame, Frame::Unchanged));
    }

    /// Takes up the points of a leaf.
    #[inline]
    pub fn take_leaf(&mut self, geometry: &Geometry, leaf: Page) {
        with_corners!(leaf.boxes, Corners { lows, .. } => {
            // The caller's coordinates come last.
            for (given, row) in self.given.iter_mut().zip(&lows[lows.len() - geometry.dim..]) {
                *given = row.map(Into::into);
            }
        });
        self.close(
            geometry,
            leaf.len,
            matches!(geometry.frame, Frame::Unchanged | Frame::Periodic(_)),
        );
    }

    #[inline]
    fn close(&mut self, geometry: &Geometry, len: usize, are_embedded: bool) {
        (self.len, self.aimed) = (len, 0);
        let mut floor = key(geometry.floor);
        if are_embedded {
            self.coordinates = self.given;
        } else {
            for member in 0..len {
                self.aim(geometry, member);
                let probe = &self.probes[member];
                let axes = self.coordinates.iter_mut().zip(probe.corners().0);
                axes.for_each(|(row, &value)| row[member] = value);
                floor = floor.max(probe.floor);
            }
        }
        // Spare lanes repeat the first member, and so leave the box as it is.
        let rows = &mut self.coordinates[..self.axes];
        for row in &mut *rows {
            let first = row[0];
            row[len..].fill(first);
        }
        self.hull.enclose(rows, floor);
    }

    fn aim(&mut self, geometry: &Geometry, member: usize) {
        let (point, columns) = (self.given.each_ref().map(|row| row[member]), geometry.dim);
        let point = Matrix { values: Values::F64(&point[..columns]), rows: 1, columns };
        self.probes[member].aim(geometry, &point, 0);
        self.aimed |= 1 << member;
    }

    /// The sum from each member to one entry of a page.
    #[inline(always)]
    pub fn sums<S: Simd>(&self, simd: S, geometry: &Geometry, page: Page, lane: usize) -> Wide<S> {
        let (rows, lane) = (&self.coordinates[..self.axes], lane % FANOUT);
        let members = Corners { lows: rows, highs: rows };
        if self.hull.is_plain {
            return with_corners!(page.boxes, entries => {
                plain_sums(simd, entries.sides(lane), members, page.holds_points)
            });
        }
        if let (Frame::Periodic(periods), true) = (&geometry.frame, geometry.is_euclidean) {
            return with_corners!(page.boxes, entries => {
                let entry = entries.sides(lane);
                over_wrapped_gaps(simd, entry, members, periods, Term::Square, &[1.0; MAX_AXES])
            });
        }
        let [mut starts, mut ends] = [[0.0; MAX_AXES]; 2];
        (0..self.axes).for_each(|axis| (starts[axis], ends[axis]) = page.side(axis, lane));
        let entry = (&starts[..], &ends[..]);
        load(simd, &geometry.general_sums(entry, Boxes::Double(members), page.holds_points))
    }

    /// A candidate's reference distance from a member.
    #[inline(always)]
    pub fn measure(
        &mut self,
        geometry: &Geometry,
        leaves: &Pages,
        member: usize,
        candidate: &Candidate,
    ) -> Match {
        let sum = candidate.sums[member];
        let distance = match geometry.distance_at(sum) {
            Some(distance) => distance,
            None => {
                let (leaf, lane) = (leaves.page(candidate.leaf as usize), candidate.lane as usize);
                if self.aimed >> member & 1 == 0 {
                    self.aim(geometry, member);
                }
                self.probes[member].distance(geometry, leaf, lane, sum)
            }
        };
        Match { distance, id: candidate.id as usize }
    }
}

impl Candidate {
    #[inline(always)]
    pub fn new<S: Simd>(sums: Wide<S>, id: i64, leaf: usize, lane: usize) -> Self {
        Self { sums: store(sums), id, leaf: leaf as u32, lane: lane as u32 }
    }
}
