//! Each kind of type, as kernels see it.
