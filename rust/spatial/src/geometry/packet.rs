//! Up to sixteen points that lie close together, and go through a tree as one query.
//!
//! The points take the SIMD lanes, and the tree's entries come one at a time. Each gap is the same
//! as with the roles reversed, so the sums are those of a single query to the last bit.

use fearless_simd::prelude::*;
use patternkit_core::kernels::vector::Term;
use patternkit_core::search::Match;

use super::sums::{over_wrapped_gaps, plain_sums};
use super::{Frame, Geometry, Probe};
use crate::tree::{Boxes, Corners, FANOUT, Page, Pages, Row, Wide, load, store, with_corners};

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
    /// Only the first `len` are in use.
    pub members: Vec<Probe>,
    pub len: usize,
    /// The box round the members.
    pub hull: Probe,
    coordinates: [Row; MAX_AXES],
    axes: usize,
}

impl Packet {
    pub fn suits(geometry: &Geometry) -> bool {
        geometry.scales.len() <= MAX_AXES
    }

    pub fn new(geometry: &Geometry) -> Self {
        Self {
            members: (0..FANOUT).map(|_| Probe::new(geometry)).collect(),
            len: 0,
            hull: Probe::new(geometry),
            coordinates: Default::default(),
            axes: geometry.scales.len(),
        }
    }

    /// Takes up the first `len` members, which have been aimed at points.
    #[inline]
    pub fn close(&mut self, len: usize) {
        self.len = len;
        self.hull.enclose(&self.members[..len]);
        for (lane, member) in self.members[..len].iter().enumerate() {
            let axes = self.coordinates.iter_mut().zip(member.corners().0);
            axes.for_each(|(row, &value)| row[lane] = value);
        }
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
                self.members[member].distance(geometry, leaf, lane, sum)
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
