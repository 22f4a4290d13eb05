//! Matrices as Slang keeps them.

use bytemuck::{Pod, Zeroable};

/// Slang's `matrix<T, ROWS, COLUMNS>`, such as a `float3x4`, row by row.
///
/// Most Rust libraries keep columns, so this is a type of its own: their bytes would be its transpose.
/// With the `glam` feature, `From` converts both ways so that `mul(m, v)` equals `m * v`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Matrix<T, const ROWS: usize, const COLUMNS: usize> {
    /// `rows[r][c]` is Slang's `m[r][c]`.
    pub rows: [[T; COLUMNS]; ROWS],
}

impl<T: Copy, const ROWS: usize, const COLUMNS: usize> Matrix<T, ROWS, COLUMNS> {
    /// Takes the rows as Slang's constructor lists them.
    pub const fn from_rows(rows: [[T; COLUMNS]; ROWS]) -> Self {
        Self { rows }
    }

    /// Takes the columns, as most Rust libraries keep them.
    pub fn from_columns(columns: [[T; ROWS]; COLUMNS]) -> Self {
        Self { rows: Matrix::from_rows(columns).columns() }
    }

    /// The inverse of [`Self::from_columns`].
    pub fn columns(&self) -> [[T; ROWS]; COLUMNS] {
        std::array::from_fn(|column| self.rows.map(|row| row[column]))
    }
}

impl<T: Zeroable, const ROWS: usize, const COLUMNS: usize> Default for Matrix<T, ROWS, COLUMNS> {
    fn default() -> Self {
        Self::zeroed()
    }
}

// SAFETY: It is an array of `T`s.
unsafe impl<T: Zeroable, const ROWS: usize, const COLUMNS: usize> Zeroable for Matrix<T, ROWS, COLUMNS> {}
// SAFETY: As for `Zeroable`.
unsafe impl<T: Pod, const ROWS: usize, const COLUMNS: usize> Pod for Matrix<T, ROWS, COLUMNS> {}

/// glam converts its vectors to and from arrays by itself.
#[cfg(feature = "glam")]
macro_rules! convert_glam {
    ($($name:ident: $scalar:ty, $rows:literal x $columns:literal;)*) => {$(
        impl From<glam::$name> for Matrix<$scalar, $rows, $columns> {
            fn from(matrix: glam::$name) -> Self {
                Self::from_columns(matrix.to_cols_array_2d())
            }
        }

        impl From<Matrix<$scalar, $rows, $columns>> for glam::$name {
            fn from(matrix: Matrix<$scalar, $rows, $columns>) -> Self {
                Self::from_cols_array_2d(&matrix.columns())
            }
        }
    )*};
}

#[cfg(feature = "glam")]
convert_glam! {
    Mat2: f32, 2 x 2;
    Mat3: f32, 3 x 3;
    Mat3A: f32, 3 x 3;
    Mat4: f32, 4 x 4;
    Affine2: f32, 2 x 3;
    Affine3A: f32, 3 x 4;
    DMat2: f64, 2 x 2;
    DMat3: f64, 3 x 3;
    DMat4: f64, 4 x 4;
    DAffine2: f64, 2 x 3;
    DAffine3: f64, 3 x 4;
}
