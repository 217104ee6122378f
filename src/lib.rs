//! Sends Rust structs to OpenCL and CUDA kernels: the right bytes at any size, in a layout that the
//! device compiler has confirmed.
#![cfg_attr(
    any(feature = "opencl", feature = "cuda"),
    doc = concat!("\n```\n", include_str!("../examples/saxpy.rs"), "```"),
    doc = include_str!("overview.md")
)]
#![cfg_attr(
    not(any(feature = "opencl", feature = "cuda")),
    no_std,
    expect(
        dead_code,
        unused_imports,
        reason = "the core has crate-private helpers that only the runtime uses"
    )
)]
#![warn(missing_debug_implementations)]
// docs.rs labels each item with the features that it needs.
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(all(feature = "trace", not(any(feature = "opencl", feature = "cuda"))))]
compile_error!("the `trace` feature needs a back end: enable `opencl` or `cuda` as well");

extern crate alloc;
extern crate self as devcopy;

#[cfg(any(feature = "opencl", feature = "cuda"))]
mod backend;
mod check;
mod declare;
#[cfg(any(feature = "opencl", feature = "cuda"))]
mod error;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "num-complex"))]
mod foreign;
pub mod layout;
mod pack;
#[cfg(any(feature = "opencl", feature = "cuda"))]
mod runtime;
#[cfg(all(feature = "trace", any(feature = "opencl", feature = "cuda")))]
pub mod trace;
pub mod vector;

#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use backend::{Advice, Granularity, MemoryKind, MemorySupport};
pub use check::Assertions;
#[cfg(fuzzing)]
pub use check::fuzzing::Hooks;
pub use declare::{Dialect, Header, Stale, declare, layout_table};
pub use devcopy_derive::{DeviceCopy, Unpack};
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use error::{Error, Holder, Limit, Mismatch, Owner, Refused, Result};
pub use half::{bf16, f16};
pub use layout::fp8::{Fp8E4M3, Fp8E5M2};
pub use layout::{DeviceCopy, DevicePtr, DevicePtrMut};
pub use pack::{
    ArgBlock, DeviceOption, HostOnly, OffsetError, Packed, Unpack, UnpackError, ViaBytemuck,
    ViaZerocopy, unpack,
};
#[cfg(any(feature = "opencl", feature = "cuda"))]
pub use runtime::{
    AnyKernel, Binary, Buffer, Compiler, Context, Device, DeviceArray, Download, Event,
    ExternalBuffer, FieldPath, Global, GlobalArray, GlobalArrayMut, GlobalMut, GlobalNd,
    GlobalNdMut, GlobalOne, GlobalOneMut, GlobalOut, GlobalShared, Kernel, KernelAttributes,
    KernelCache, LaunchConfig, Local, Location, Map, MapMut, MapOut, NativeMemory, NdBuffer,
    NdView, Options, Order, Program, Queue, QueueBuilder, Queued, Range, Recording, Resident,
    Scope, Source, Step, Table, Target, Transport, UnsafeKernel, UnsafeResident, Usm, Variable,
    View, access, image, locate, usm,
};

/// The items that derived code uses. They are not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::layout::c_name::{is_identifier, is_type_name};
    pub use crate::layout::opaque::{OpaqueField, OpaqueParam, OpaqueType};
    pub use crate::layout::variant::{c_tag, place_fields, place_payload, tag_of};
    pub use crate::layout::write::{FieldWrite, Member, write_tag};
    pub use crate::pack::derived::{
        Received, ReceivedOpaque, Restored, offset_in_enum, out_of_line, read_any_bits, read_tag,
    };
    pub use crate::pack::form::{Form, check_field};
    pub use crate::pack::{AnyBits, check_length};
}

#[cfg(feature = "cuda")]
#[doc(hidden)]
pub mod __import;

#[cfg(all(any(doc, doctest), any(feature = "opencl", feature = "cuda")))]
pub mod manual;
