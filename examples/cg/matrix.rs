//! A sparse matrix on the host.

/// A square matrix in compressed sparse row (CSR) form.
pub struct Csr {
    /// Where each row starts in `columns` and `values`, and then where the last row ends.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
    pub values: Vec<f32>,
}

impl Csr {
    /// The five-point Laplacian of a square of `side * side` points, with zeros around the square.
    pub fn poisson(side: u32) -> Self {
        let mut matrix = Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        };
        for y in 0..side {
            for x in 0..side {
                let point = y * side + x;
                let stencil = [
                    (y > 0).then(|| (point - side, -1.0)),
                    (x > 0).then(|| (point - 1, -1.0)),
                    Some((point, 4.0)),
                    (x + 1 < side).then(|| (point + 1, -1.0)),
                    (y + 1 < side).then(|| (point + side, -1.0)),
                ];
                for (column, value) in stencil.into_iter().flatten() {
                    matrix.columns.push(column);
                    matrix.values.push(value);
                }
                let end = u32::try_from(matrix.values.len());
                matrix.starts.push(end.expect("the matrix is too large"));
            }
        }
        matrix
    }

    /// Multiplies the matrix by `x`, in double precision.
    pub fn times(&self, x: &[f32]) -> Vec<f64> {
        let term = |k: usize| f64::from(self.values[k]) * f64::from(x[self.columns[k] as usize]);
        let rows = self.starts.windows(2);
        rows.map(|row| (row[0] as usize..row[1] as usize).map(term).sum())
            .collect()
    }

    /// A right-hand side whose solution is noise between -0.5 and 0.5.
    pub fn right_hand_side(&self) -> Vec<f32> {
        let noise = |index: u32| index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 8;
        let rows = 0..self.starts.len() as u32 - 1;
        let x = Vec::from_iter(rows.map(|row| noise(row) as f32 / 16_777_216.0 - 0.5));
        self.times(&x).into_iter().map(|b| b as f32).collect()
    }
}
