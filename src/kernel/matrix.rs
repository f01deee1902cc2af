//! Strided views of a slice: the rows of a plane, or the same pixels of several planes. The pitch is
//! the row stride, in elements.
//!
//! A matrix is checked against its slice once, so a kernel need only check its rows and columns.

use core::marker::PhantomData;
use core::ops::Range;

use bytemuck::Pod;

/// Panics unless `rows` rows of `columns` elements, `pitch` apart, fit in `len` elements.
#[inline]
fn check_fit(len: usize, rows: usize, columns: usize, pitch: usize) {
    let start = rows.saturating_sub(1).checked_mul(pitch);
    assert!(columns <= len && start.is_some_and(|start| start <= len - columns));
}

/// Readable rows. They may overlap.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, T = f32> {
    // Invariant: `columns` elements at each `first + row * pitch` are borrowed for `'a`.
    first: *const T,
    rows: usize,
    columns: usize,
    pitch: usize,
    borrow: PhantomData<&'a [T]>,
}

/// Writable rows. The gaps between them may belong to other threads.
pub(crate) struct MatrixMut<'a, T = f32> {
    // Invariant: the rows are disjoint, and borrowed uniquely for `'a`.
    view: Matrix<'a, T>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a matrix stands for borrowed slices of elements, which are `Send`.
unsafe impl<T: Send + Sync> Send for Matrix<'_, T> {}
// SAFETY: `&Matrix` gives only shared access to those elements.
unsafe impl<T: Send + Sync> Sync for Matrix<'_, T> {}

impl<'a, T: Copy> Matrix<'a, T> {
    /// The rows that start at every `pitch` elements of `data`. Panics if they do not fit.
    #[inline]
    pub fn new(data: &'a [T], rows: usize, columns: usize, pitch: usize) -> Self {
        check_fit(data.len(), rows, columns, pitch);
        Self { first: data.as_ptr(), rows, columns, pitch, borrow: PhantomData }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    #[inline]
    pub fn row(&self, row: usize) -> &'a [T] {
        assert!(row < self.rows);
        // SAFETY: the row exists, so by the invariant its elements are borrowed.
        unsafe { core::slice::from_raw_parts(self.row_ptr(row), self.columns) }
    }

    /// Some columns of some rows. Panics if they are not all inside.
    #[inline]
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        assert!(columns.start <= columns.end && columns.end <= self.columns);
        let first = self.row_ptr(rows.start).wrapping_add(columns.start);
        Self { first, rows: rows.end - rows.start, columns: columns.end - columns.start, ..self }
    }

    /// The same elements as one row, if the rows have no gaps between them.
    #[inline]
    pub fn joined(self) -> Self {
        if self.pitch != self.columns {
            return self;
        }
        let len = self.rows * self.columns;
        Self { rows: 1, columns: len, pitch: len, ..self }
    }

    /// Reads the first value of each row.
    #[inline]
    pub fn get_column(&self, values: &mut [T]) {
        assert!(values.len() == self.rows() && self.columns() > 0);
        for (row, value) in values.iter_mut().enumerate() {
            // SAFETY: the row exists and has a first column.
            *value = unsafe { self.row_ptr(row).read() };
        }
    }

    /// The same elements as another type of their size and alignment.
    #[inline]
    #[allow(dead_code, reason = "only aarch64 moves f16 as u16")]
    pub fn cast<U: Pod>(self) -> Matrix<'a, U>
    where
        T: Pod,
    {
        const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>()) };
        let Self { first, rows, columns, pitch, .. } = self;
        Matrix { first: first.cast(), rows, columns, pitch, borrow: PhantomData }
    }

    /// All but the first `count` columns.
    #[inline]
    pub fn skip_columns(self, count: usize) -> Self {
        self.block(0..self.rows, count..self.columns)
    }

    /// Where a row starts, which is valid for the matrix's columns if the row exists.
    #[inline]
    pub(crate) fn row_ptr(&self, row: usize) -> *const T {
        self.first.wrapping_add(row.wrapping_mul(self.pitch))
    }

    /// The distance between rows in bytes, for a pointer to step by.
    #[inline]
    pub(crate) fn pitch_bytes(&self) -> usize {
        self.pitch.wrapping_mul(size_of::<T>())
    }
}

impl<'a> MatrixMut<'a, u8> {
    /// The whole items in each row of bytes. Panics unless the rows are aligned for them.
    #[inline]
    pub fn items<T: Pod>(self) -> MatrixMut<'a, T> {
        let (Matrix { first, rows, columns, pitch, .. }, size) = (self.view, size_of::<T>());
        assert!(first.cast::<T>().is_aligned() && pitch.is_multiple_of(size));
        let (first, columns, pitch) = (first.cast(), columns / size, pitch / size);
        MatrixMut::from_view(Matrix { first, rows, columns, pitch, borrow: PhantomData })
    }
}

impl<'a, T: Copy> MatrixMut<'a, T> {
    /// The rows that start at every `pitch` elements of `data`. Panics if they overlap or do not fit.
    #[inline]
    pub fn new(data: &'a mut [T], rows: usize, columns: usize, pitch: usize) -> Self {
        check_fit(data.len(), rows, columns, pitch);
        assert!(columns <= pitch);
        let first = data.as_mut_ptr().cast_const();
        Self::from_view(Matrix { first, rows, columns, pitch, borrow: PhantomData })
    }

    #[inline]
    fn from_view(view: Matrix<'a, T>) -> Self {
        Self { view, borrow: PhantomData }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.view.rows
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.view.columns
    }

    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        let [row] = self.rows_from(row);
        row
    }

    /// `N` rows at once, from row `first`.
    #[inline]
    pub fn rows_from<const N: usize>(&mut self, first: usize) -> [&mut [T]; N] {
        assert!(N <= self.rows() && first <= self.rows() - N);
        // SAFETY: the rows exist and are disjoint, and `self` stays borrowed while they live.
        core::array::from_fn(|row| unsafe {
            core::slice::from_raw_parts_mut(self.row_ptr(first + row), self.columns())
        })
    }

    /// Some columns of some rows. Panics if they are not all inside.
    #[inline]
    pub fn block(&mut self, rows: Range<usize>, columns: Range<usize>) -> MatrixMut<'_, T> {
        MatrixMut::from_view(self.view.block(rows, columns))
    }

    #[inline]
    pub fn view(&self) -> Matrix<'_, T> {
        self.view
    }

    /// As [`Matrix::cast`].
    #[inline]
    #[allow(dead_code, reason = "only aarch64 moves f16 as u16")]
    pub fn cast<U: Pod>(self) -> MatrixMut<'a, U>
    where
        T: Pod,
    {
        MatrixMut::from_view(self.view.cast())
    }

    /// The same elements as one row, if the rows have no gaps between them.
    #[inline]
    pub fn joined(self) -> Self {
        Self::from_view(self.view.joined())
    }

    /// Writes one value to the start of each row.
    #[inline]
    pub fn set_column(&mut self, values: &[T]) {
        assert!(values.len() == self.rows() && self.columns() > 0);
        if self.view.pitch == 1 {
            // SAFETY: the rows are adjacent elements, which no other borrow overlaps.
            return unsafe {
                self.row_ptr(0).copy_from_nonoverlapping(values.as_ptr(), values.len())
            };
        }
        for (row, &value) in values.iter().enumerate() {
            // SAFETY: the row exists and has a first column.
            unsafe { self.row_ptr(row).write(value) };
        }
    }

    /// Returns the first `count` rows, and keeps the rest in `self`.
    pub fn split_off_rows(&mut self, count: usize) -> Self {
        let head = self.view.block(0..count, 0..self.columns());
        self.view = self.view.block(count..self.rows(), 0..self.columns());
        Self::from_view(head)
    }

    /// Returns the first `count` columns, and keeps the rest in `self`.
    pub fn split_off_columns(&mut self, count: usize) -> Self {
        let head = self.view.block(0..self.rows(), 0..count);
        self.view = self.view.skip_columns(count);
        Self::from_view(head)
    }

    /// Where a row starts, which is valid for the matrix's columns if the row exists.
    #[inline]
    pub(crate) fn row_ptr(&self, row: usize) -> *mut T {
        self.view.row_ptr(row).cast_mut()
    }

    /// The distance between rows in bytes, for a pointer to step by.
    #[inline]
    pub(crate) fn pitch_bytes(&self) -> usize {
        self.view.pitch_bytes()
    }
}
