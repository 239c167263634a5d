//! The two sides of a product, as views whose bounds were checked when they were made.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    /// May run on past the last element, which lets kernels read whole vectors there.
    pub(super) data: &'a [f32],
    pub(super) rows: usize,
    pub(super) columns: usize,
    pub(super) row_stride: usize,
    pub(super) column_stride: usize,
}

impl<'a> Matrix<'a> {
    #[inline]
    pub fn strided(data: &'a [f32], [rows, columns]: [usize; 2], strides: [usize; 2]) -> Self {
        let row_stride = if rows > 1 { strides[0] } else { 0 };
        let column_stride = if columns > 1 { strides[1] } else { 1 };
        let is_empty = rows == 0 || columns == 0;
        assert!(is_empty || (rows - 1) * row_stride + (columns - 1) * column_stride < data.len());
        Self { data, rows, columns, row_stride, column_stride }
    }

    #[inline]
    pub fn new(data: &'a [f32], rows: usize, columns: usize) -> Self {
        Self::strided(data, [rows, columns], [columns, 1])
    }

    #[inline]
    pub fn transposed(self) -> Self {
        let Self { data, rows: columns, columns: rows, .. } = self;
        let row_stride = if rows > 1 { self.column_stride } else { 0 };
        let column_stride = if columns > 1 { self.row_stride } else { 1 };
        Self { data, rows, columns, row_stride, column_stride }
    }

    #[inline]
    pub fn size(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let first = rows.start * self.row_stride + columns.start * self.column_stride;
        Self { data: &self.data[first..], rows: rows.len(), columns: columns.len(), ..self }
    }

    /// Whether each row can be read as whole vectors of `lanes`.
    #[inline]
    pub(super) fn has_vector_rows(&self, lanes: usize) -> bool {
        let end = (self.rows - 1) * self.row_stride + self.columns.next_multiple_of(lanes);
        self.column_stride == 1 && end <= self.data.len()
    }
}

/// A matrix whose element `[i, j]` is `data[rows[i] + columns[j]]`: the patches of a convolution,
/// without copying them.
#[derive(Clone, Copy)]
pub struct Gathered<'a> {
    pub(super) data: &'a [f32],
    pub(super) rows: &'a [u32],
    pub(super) columns: &'a [u32],
}

impl<'a> Gathered<'a> {
    pub fn new(data: &'a [f32], rows: &'a [u32], columns: &'a [u32]) -> Self {
        if let (Some(row), Some(column)) = (rows.iter().max(), columns.iter().max()) {
            assert!((*row as usize + *column as usize) < data.len());
        }
        Self { data, rows, columns }
    }

    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }
}

#[derive(Clone, Copy)]
pub enum Left<'a> {
    Strided(Matrix<'a>),
    Gathered(Gathered<'a>),
}

impl<'a> From<Matrix<'a>> for Left<'a> {
    #[inline]
    fn from(matrix: Matrix<'a>) -> Self {
        Self::Strided(matrix)
    }
}

impl<'a> From<Gathered<'a>> for Left<'a> {
    fn from(gathered: Gathered<'a>) -> Self {
        Self::Gathered(gathered)
    }
}

impl Left<'_> {
    #[inline]
    pub(super) fn size(&self) -> [usize; 2] {
        match self {
            Self::Strided(matrix) => matrix.size(),
            Self::Gathered(gathered) => [gathered.rows.len(), gathered.columns.len()],
        }
    }

    pub(super) fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        match self {
            Self::Strided(matrix) => matrix.part(rows, columns).into(),
            Self::Gathered(all) => {
                Gathered { rows: &all.rows[rows], columns: &all.columns[columns], ..all }.into()
            }
        }
    }
}
