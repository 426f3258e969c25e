//! The nodes of one kind, leaf or branch, in flat arrays.
//!
//! A page is one row for each coordinate of its entries' low corners, then the same for their high
//! corners. Pages of points have no second part. Outside a page, a box is `[lows..., highs...]`.

use patternkit_core::error::Result;
use patternkit_core::runtime::{Checkpoint, memory, simd};

use super::buffer::Buffer;
use super::lanes::{FANOUT, Real};
use super::page::{Boxes, Corners, LOW_BITS, Links, Page};

const LINE_BYTES: usize = 64;
/// The hardware sees for itself that a longer page is being read through.
const PREFETCHED_LINES: usize = 12;

/// Float32 data stays float32 until the tree is given other values. Searches widen it, which is exact.
pub enum Coordinates {
    Single(Buffer<f32>),
    Double(Buffer<f64>),
}

/// Evaluates `$body` with `$values` bound to the buffer of some coordinates.
macro_rules! with_buffer {
    ($coordinates:expr, $values:pat => $body:expr) => {
        match $coordinates {
            Coordinates::Single($values) => $body,
            Coordinates::Double($values) => $body,
        }
    };
}

/// What a file holds of some pages.
pub struct Columns {
    pub coordinates: Coordinates,
    pub links: Buffer<i32>,
    /// The upper bits of each link. It is empty if no link has any.
    pub upper_links: Buffer<u32>,
    pub lens: Buffer<u8>,
    /// The least id beneath each page, which lets a search skip the later of many ties.
    pub least: Buffer<i64>,
}

pub struct Pages {
    dim: usize,
    /// The number of rows in a page.
    depth: usize,
    pub columns: Columns,
    /// Only changes need these two, so they are empty until the first.
    pub parents: Vec<u32>,
    pub free: Vec<u32>,
}

impl Coordinates {
    pub fn zeroed(len: usize, is_single: bool) -> Result<Self> {
        Ok(if is_single {
            Self::Single(Buffer::zeroed(len)?)
        } else {
            Self::Double(Buffer::zeroed(len)?)
        })
    }

    /// Where the numbers start, how many they are, and the size of each.
    #[inline(always)]
    fn span(&self) -> (*const u8, usize, usize) {
        match self {
            Self::Single(values) => (values.as_ptr().cast(), values.len(), size_of::<f32>()),
            Self::Double(values) => (values.as_ptr().cast(), values.len(), size_of::<f64>()),
        }
    }
}

impl Pages {
    /// `count` empty pages of `depth` rows.
    pub fn new(dim: usize, depth: usize, count: usize, is_single: bool) -> Result<Self> {
        let columns = Columns {
            coordinates: Coordinates::zeroed(count * depth * FANOUT, is_single)?,
            links: Buffer::zeroed(count * FANOUT)?,
            upper_links: Buffer::zeroed(0)?,
            lens: Buffer::zeroed(count)?,
            least: Buffer::zeroed(count)?,
        };
        Ok(Self { dim, depth, columns, parents: Vec::new(), free: Vec::new() })
    }

    /// `None` unless the lengths of the arrays agree, and no page is overfull.
    pub fn of(dim: usize, depth: usize, columns: Columns) -> Option<Self> {
        let Columns { coordinates, links, upper_links, lens, least } = &columns;
        let agree = Some(coordinates.span().1) == depth.checked_mul(links.len())
            && links.len() == lens.len() * FANOUT
            && [0, links.len()].contains(&upper_links.len())
            && least.len() == lens.len()
            && lens.iter().copied().max().unwrap_or(0) <= FANOUT as u8;
        agree.then(|| Self { dim, depth, columns, parents: Vec::new(), free: Vec::new() })
    }

    /// The number of pages, counting those that are free and so empty.
    pub fn count(&self) -> usize {
        self.columns.lens.len()
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline(always)]
    pub fn holds_points(&self) -> bool {
        self.depth == self.dim
    }

    pub fn bytes(&self) -> usize {
        let Columns { coordinates, links, upper_links, lens, least } = &self.columns;
        let (_, numbers, size) = coordinates.span();
        numbers * size
            + size_of_val(&links[..])
            + size_of_val(&upper_links[..])
            + size_of_val(&lens[..])
            + size_of_val(&least[..])
            + size_of_val(&self.parents[..])
    }

    #[inline(always)]
    pub fn page(&self, page: usize) -> Page<'_> {
        Page {
            boxes: match &self.columns.coordinates {
                Coordinates::Single(values) => Boxes::Single(self.corners(values, page)),
                Coordinates::Double(values) => Boxes::Double(self.corners(values, page)),
            },
            links: self.links(page),
            len: self.columns.lens[page].into(),
            holds_points: self.holds_points(),
        }
    }

    #[inline(always)]
    fn corners<'a, T>(&self, values: &'a [T], page: usize) -> Corners<'a, T> {
        let rows = &values.as_chunks().0[page * self.depth..][..self.depth];
        Corners { lows: &rows[..self.dim], highs: &rows[self.depth - self.dim..] }
    }

    #[inline(always)]
    pub fn links(&self, page: usize) -> Links<'_> {
        let Columns { links, upper_links, .. } = &self.columns;
        Links { low: &links.as_chunks().0[page], upper: upper_links.as_chunks().0.get(page) }
    }

    /// Starts to fetch a page from memory.
    #[inline(always)]
    pub fn prefetch(&self, page: usize) {
        let (first, _, size) = self.columns.coordinates.span();
        let bytes = self.depth * FANOUT * size;
        for line in 0..(bytes / LINE_BYTES).min(PREFETCHED_LINES) {
            simd::prefetch(first.wrapping_add(page * bytes + line * LINE_BYTES));
        }
        self.prefetch_links(page);
    }

    #[inline(always)]
    pub fn prefetch_entry(&self, page: usize, lane: usize) {
        let (first, _, size) = self.columns.coordinates.span();
        for row in (page * self.depth..).take(self.depth.min(PREFETCHED_LINES)) {
            simd::prefetch(first.wrapping_add((row * FANOUT + lane) * size));
        }
    }

    /// Shows `visit` each number of an entry, in the order of the rows.
    #[inline(always)]
    pub fn read_entry(&self, page: usize, lane: usize, mut visit: impl FnMut(usize, f64)) {
        #[inline(always)]
        fn read<T: Real>(rows: &[[T; FANOUT]], lane: usize, visit: &mut impl FnMut(usize, f64)) {
            rows.iter().enumerate().for_each(|(at, row)| visit(at, row[lane % FANOUT].into()));
        }
        with_buffer!(&self.columns.coordinates, values => {
            read(&values.as_chunks().0[page * self.depth..][..self.depth], lane, &mut visit);
        });
    }

    #[inline(always)]
    pub fn prefetch_links(&self, page: usize) {
        simd::prefetch(self.columns.links.as_ptr().wrapping_add(page * FANOUT));
    }

    /// An owned copy, with zeros where entries used to be. It `narrows` doubles if told to.
    pub fn copied(&self, narrows: bool, checkpoint: &mut Checkpoint) -> Result<Self> {
        let Columns { coordinates, links, upper_links, lens, least } = &self.columns;
        let mut columns = Columns {
            coordinates: match (coordinates, narrows) {
                (Coordinates::Single(own), _) => Coordinates::Single(own.copied(checkpoint)?),
                (Coordinates::Double(own), false) => Coordinates::Double(own.copied(checkpoint)?),
                (Coordinates::Double(own), true) => {
                    Coordinates::Single(Buffer::converted(own, |value| value as f32, checkpoint)?)
                }
            },
            links: links.copied(checkpoint)?,
            upper_links: upper_links.copied(checkpoint)?,
            lens: lens.copied(checkpoint)?,
            least: least.copied(checkpoint)?,
        };
        for (page, len) in lens.iter().map(|&len| usize::from(len)).enumerate() {
            if len < FANOUT {
                with_buffer!(&mut columns.coordinates, own => blank(own, page, self.depth, len));
                blank(&mut columns.links, page, 1, len);
                blank(&mut columns.upper_links, page, 1, len);
                checkpoint.spend(50 * self.depth)?;
            }
        }
        Ok(Self { columns, parents: Vec::new(), free: Vec::new(), ..*self })
    }

    /// Whether it reads a file's arrays where they lie.
    pub fn is_lent(&self) -> bool {
        self.columns.least.is_lent()
    }

    pub fn is_single(&self) -> bool {
        matches!(self.columns.coordinates, Coordinates::Single(_))
    }
}

/// Zeroes the lanes from `len` on, in a page of `depth` rows.
fn blank<T: Copy + Default>(values: &mut [T], page: usize, depth: usize, len: usize) {
    let rows = values.as_chunks_mut::<FANOUT>().0.iter_mut().skip(page * depth).take(depth);
    rows.for_each(|row| row[len..].fill(T::default()));
}

#[inline(always)]
fn rows_of<T>(values: &mut [T], page: usize, depth: usize) -> &mut [[T; FANOUT]] {
    &mut values.as_chunks_mut().0[page * depth..][..depth]
}

/// Each point as a box with no extent, in pages of `size` numbers.
fn doubled<T: Real>(points: &[T], size: usize, checkpoint: &mut Checkpoint) -> Result<Buffer<T>> {
    let mut boxes = Buffer::zeroed(2 * points.len())?;
    for (page, points) in boxes.chunks_mut(2 * size).zip(points.chunks(size)) {
        page.chunks_mut(size).for_each(|corner| corner.copy_from_slice(points));
        checkpoint.spend(8 * size)?;
    }
    Ok(boxes)
}

/// Changes, which need pages that are owned, and values that their precision holds exactly.
impl Pages {
    /// Sets the low and high coordinate of an entry of a branch on one axis.
    #[inline(always)]
    pub fn set_side(&mut self, page: usize, lane: usize, axis: usize, (low, high): (f64, f64)) {
        with_buffer!(&mut self.columns.coordinates, values => {
            let rows = rows_of(values, page, self.depth);
            (rows[axis][lane], rows[self.dim + axis][lane]) = (Real::narrowed(low), Real::narrowed(high));
        });
    }

    /// The coordinates in double precision, unless they are already.
    pub fn widened(&self, checkpoint: &mut Checkpoint) -> Result<Option<Coordinates>> {
        let Coordinates::Single(own) = &self.columns.coordinates else { return Ok(None) };
        Ok(Some(Coordinates::Double(Buffer::converted(own, f64::from, checkpoint)?)))
    }

    /// Makes room for some more pages, so that a change does not run out of memory half done.
    pub fn reserve(&mut self, pages: usize) -> Result<()> {
        if self.parents.capacity() - self.parents.len() >= pages {
            return Ok(());
        }
        let (depth, pages) = (self.depth, pages.max(self.count() / 2));
        with_buffer!(&mut self.columns.coordinates, own => own.reserve(pages * depth * FANOUT))?;
        let Columns { links, upper_links, lens, least, .. } = &mut self.columns;
        links.reserve(pages * FANOUT)?;
        upper_links.reserve(if upper_links.is_empty() { 0 } else { pages * FANOUT })?;
        lens.reserve(pages)?;
        least.reserve(pages)?;
        let mut parents = memory::with_capacity(self.parents.len() + pages)?;
        parents.append(&mut self.parents);
        self.parents = parents;
        Ok(())
    }

    /// An empty page.
    pub fn allocate(&mut self) -> usize {
        if let Some(page) = self.free.pop() {
            return page as usize;
        }
        let depth = self.depth;
        with_buffer!(&mut self.columns.coordinates, own => own.grow(depth * FANOUT));
        let Columns { links, upper_links, lens, least, .. } = &mut self.columns;
        links.grow(FANOUT);
        upper_links.grow(FANOUT.min(upper_links.len()));
        lens.grow(1);
        least.grow(1);
        self.parents.push(0);
        self.count() - 1
    }

    pub fn clear(&mut self, page: usize) {
        self.columns.lens[page] = 0;
    }

    pub fn release(&mut self, page: usize) {
        self.clear(page);
        self.columns.least[page] = 0;
        self.free.push(page as u32);
    }

    /// Adds an entry whose box is yet to be set, and returns its lane.
    #[inline]
    pub fn push_link(&mut self, page: usize, link: i64) -> usize {
        let lane = usize::from(self.columns.lens[page]);
        self.set_link(page, lane, link);
        self.columns.lens[page] += 1;
        lane
    }

    #[inline]
    fn set_link(&mut self, page: usize, lane: usize, link: i64) {
        let (low, upper) = split_link(link);
        self.columns.links[page * FANOUT + lane] = low;
        if let Some(own) = self.columns.upper_links.get_mut(page * FANOUT + lane) {
            *own = upper;
        }
    }

    #[inline]
    pub fn push(&mut self, page: usize, bounds: &[f64], link: i64) {
        let lane = self.push_link(page, link);
        self.set(page, lane, bounds);
    }

    #[inline]
    pub fn set(&mut self, page: usize, lane: usize, bounds: &[f64]) {
        with_buffer!(&mut self.columns.coordinates, values => {
            for (row, &value) in rows_of(values, page, self.depth).iter_mut().zip(bounds) {
                row[lane] = Real::narrowed(value);
            }
        });
    }

    /// Removes an entry. The last one takes its lane.
    pub fn remove(&mut self, page: usize, lane: usize) {
        self.columns.lens[page] -= 1;
        let last = usize::from(self.columns.lens[page]);
        self.set_link(page, lane, self.links(page).get(last));
        with_buffer!(&mut self.columns.coordinates, values => {
            rows_of(values, page, self.depth).iter_mut().for_each(|row| row[lane] = row[last]);
        });
    }

    /// Whether links may be anything below `ceiling`.
    pub fn takes_links_below(&self, ceiling: i64) -> bool {
        ceiling <= i32::MAX.into() || !self.columns.upper_links.is_empty()
    }

    pub fn allow_links_below(&mut self, ceiling: i64) -> Result<()> {
        if !self.takes_links_below(ceiling) {
            self.columns.upper_links = Buffer::zeroed(self.count() * FANOUT)?;
        }
        Ok(())
    }

    /// Turns pages of points into pages of boxes.
    pub fn allow_boxes(&mut self, checkpoint: &mut Checkpoint) -> Result<()> {
        let size = self.dim * FANOUT;
        self.columns.coordinates = match &self.columns.coordinates {
            Coordinates::Single(own) => Coordinates::Single(doubled(own, size, checkpoint)?),
            Coordinates::Double(own) => Coordinates::Double(doubled(own, size, checkpoint)?),
        };
        self.depth = 2 * self.dim;
        self.parents.shrink_to_fit();
        Ok(())
    }
}

#[inline(always)]
pub fn split_link(link: i64) -> (i32, u32) {
    ((link & i64::from(i32::MAX)) as i32, (link >> LOW_BITS) as u32)
}
