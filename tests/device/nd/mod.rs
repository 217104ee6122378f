//! N-dimensional views.

mod copies;
mod kernels;
#[cfg(feature = "ndarray")]
mod ndarray;
mod views;

/// Every index below `extents`, in row-major order.
fn indices<const N: usize>(extents: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..extents.iter().product()).map(move |mut number: usize| {
        let mut index = [0; N];
        for axis in (0..N).rev() {
            index[axis] = number % extents[axis];
            number /= extents[axis];
        }
        index
    })
}
