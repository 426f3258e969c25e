//! Boolean vectors at eight features to a byte, as `numpy.packbits` lays them out.

/// Each row fills whole bytes. The first feature is the highest bit, and spare bits are 0.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    /// The number of features.
    pub columns: usize,
}

impl<'a> Bits<'a> {
    #[inline]
    pub fn row(&self, row: usize) -> &'a [u8] {
        let len = self.columns.div_ceil(8);
        &self.bytes[row * len..][..len]
    }

    /// Replaces the content of `into` with one row, as zeros and ones.
    pub fn read(&self, row: usize, into: &mut Vec<f64>) {
        let bytes = self.row(row);
        into.clear();
        into.extend((0..self.columns).map(|at| f64::from(bytes[at / 8] >> (7 - at % 8) & 1)));
    }
}

/// The owner of some [`Bits`], of at least one feature.
pub struct BitRows {
    pub bytes: Vec<u8>,
    pub columns: usize,
}

impl BitRows {
    pub fn view(&self) -> Bits<'_> {
        let rows = self.bytes.len() / self.columns.div_ceil(8);
        Bits { bytes: &self.bytes, rows, columns: self.columns }
    }
}
