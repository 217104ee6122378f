//! Describes each type independently of devcopy: where its scalars are, and the C that reads them
//! by name.

use std::mem::ManuallyDrop;
use std::num::{NonZero, Wrapping};
use std::ptr;

use devcopy::vector::*;
use devcopy::{DeviceOption, HostOnly};
use fastrand::Rng;
use half::{bf16, f16};

/// A type whose scalars both the host and a kernel can list.
pub trait Probe {
    fn random(rng: &mut Rng) -> Self;
    /// Lists the scalars of this value, which has the offset `at` in the outermost value.
    fn leaves(&self, at: usize, out: &mut Leaves);
    /// Writes C that lists the same scalars in the same order. `x` is the C expression for a value.
    fn read(x: &str, c: &mut Reader);
}

/// One scalar of a value.
#[derive(Debug, PartialEq)]
pub struct Leaf {
    pub offset: usize,
    pub size: usize,
    pub bits: u64,
}

/// All the scalars of a value, in the order of its fields.
#[derive(Debug, Default, PartialEq)]
pub struct Leaves(pub Vec<Leaf>);

impl Leaves {
    /// Lists the scalars of a field that has the offset `at`.
    ///
    /// # Safety
    ///
    /// `field` points to a valid value. It need not be aligned.
    pub unsafe fn place<T: Probe>(&mut self, field: *const T, at: usize) {
        if size_of::<T>() > 0 {
            // SAFETY: the caller vouches for the value, and the copy is never dropped.
            ManuallyDrop::new(unsafe { field.read_unaligned() }).leaves(at, self);
        }
    }

    /// Lists the scalars of a field of `owner`, which has the offset `at`. The offset of the field
    /// follows from its address.
    pub fn part<O, T: Probe>(&mut self, owner: &O, field: &T, at: usize) {
        let offset = ptr::from_ref(field).addr() - ptr::from_ref(owner).addr();
        field.leaves(at + offset, self);
    }
}

/// Collects C statements that append scalars to the kernel's `out`.
#[derive(Default)]
pub struct Reader {
    pub text: String,
    /// The number of loops so far, which makes the names of their counters unique.
    loops: usize,
}

impl Reader {
    /// Reads the `T` at `member`, such as `.a`, of the C value `x`.
    pub fn read<T: Probe>(&mut self, x: &str, member: &str) {
        if size_of::<T>() > 0 {
            T::read(&format!("{x}{member}"), self);
        }
    }

    /// Runs `body` inside an `if`. The condition is `x` followed by `test`.
    pub fn when(&mut self, x: &str, test: &str, body: &dyn Fn(&mut Self)) {
        self.text += &format!("if ({x}{test}) {{\n");
        body(self);
        self.text += "}\n";
    }
}

/// A value for an ignored field. The device must see zeros there, so the value is not zero.
pub trait Secret {
    fn random(rng: &mut Rng) -> Self;
}

macro_rules! secrets {
    ($($T:ty = $value:expr),*) => {$(
        impl Secret for $T {
            fn random(_: &mut Rng) -> Self { $value }
        }
    )*};
}

secrets! {
    String = "secret".into(),
    u8 = !0,
    [u16; 3] = [!0; 3],
    u128 = !0,
    Option<Box<u8>> = Some(Box::new(1))
}

/// Implements [`Probe`] for scalars, given conversions from and to bits, and the C that gives bits.
///
/// A signed integer is sign-extended, so a C type of the wrong sign gives other bits.
macro_rules! scalars {
    ($($T:ty: $from_bits:expr, $to_bits:expr, $c:literal;)*) => {$(
        impl Probe for $T {
            fn random(rng: &mut Rng) -> Self { $from_bits(rng.u64(..)) }
            fn leaves(&self, at: usize, out: &mut Leaves) {
                let bits = $to_bits(*self) as u64;
                out.0.push(Leaf { offset: at, size: size_of::<Self>(), bits });
            }
            fn read(x: &str, c: &mut Reader) {
                c.text += &format!(concat!("*out++ = ", $c, ";\n"), x);
            }
        }
    )*};
}

macro_rules! integers {
    ($($T:ty)*) => { scalars!($($T: |bits| bits as $T, |value| value, "{}";)*); };
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64 usize);
scalars! {
    bool: |bits| bits % 2 == 1, |value| value, "{}";
    char: |bits| char::from(bits as u8), |value| value, "{}";
    NonZero<u16>: |bits| NonZero::<u16>::MIN | bits as u16, NonZero::get, "{}";
    f16: |bits| f16::from_bits(bits as u16), f16::to_bits, "{}.bits";
    bf16: |bits| bf16::from_bits(bits as u16), bf16::to_bits, "{}.bits";
    f32: |bits| f32::from_bits(bits as u32), f32::to_bits, "as_uint({})";
    f64: f64::from_bits, f64::to_bits, "as_ulong({})";
}

macro_rules! vector {
    ($Vector:ty, $T:ty: $($lane:ident)*) => {
        impl Probe for $Vector {
            fn random(rng: &mut Rng) -> Self { Self::from_array(Probe::random(rng)) }
            fn leaves(&self, at: usize, out: &mut Leaves) {
                $(out.part(self, &self.$lane, at);)*
            }
            fn read(x: &str, c: &mut Reader) {
                $(c.read::<$T>(x, concat!(".", stringify!($lane)));)*
            }
        }
    };
}

macro_rules! vectors {
    ($($T:ty: $V2:ident $V3:ident $V4:ident $V8:ident $V16:ident;)*) => {$(
        vector!($V2, $T: x y);
        vector!($V3, $T: x y z);
        vector!(cuda::$V3, $T: x y z);
        vector!($V4, $T: x y z w);
        vector!($V8, $T: s0 s1 s2 s3 s4 s5 s6 s7);
        vector!($V16, $T: s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 sa sb sc sd se sf);
    )*};
}

vectors! {
    i8: Char2 Char3 Char4 Char8 Char16;
    u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16;
    i16: Short2 Short3 Short4 Short8 Short16;
    u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16;
    i32: Int2 Int3 Int4 Int8 Int16;
    u32: Uint2 Uint3 Uint4 Uint8 Uint16;
    i64: Long2 Long3 Long4 Long8 Long16;
    u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16;
    f32: Float2 Float3 Float4 Float8 Float16;
    f64: Double2 Double3 Double4 Double8 Double16;
}

impl<T: Probe, const N: usize> Probe for [T; N] {
    fn random(rng: &mut Rng) -> Self {
        std::array::from_fn(|_| T::random(rng))
    }

    fn leaves(&self, at: usize, out: &mut Leaves) {
        self.iter().for_each(|element| out.part(self, element, at));
    }

    fn read(x: &str, c: &mut Reader) {
        let i = format!("i{}", c.loops);
        c.loops += 1;
        c.text += &format!("_Pragma(\"unroll 1\") for (int {i} = 0; {i} < {N}; {i}++) {{\n");
        c.read::<T>(x, &format!("[{i}]"));
        c.text += "}\n";
    }
}

impl<A: Probe, B: Probe, C: Probe> Probe for (A, B, C) {
    fn random(rng: &mut Rng) -> Self {
        (A::random(rng), B::random(rng), C::random(rng))
    }

    fn leaves(&self, at: usize, out: &mut Leaves) {
        out.part(self, &self.0, at);
        out.part(self, &self.1, at);
        out.part(self, &self.2, at);
    }

    fn read(x: &str, c: &mut Reader) {
        c.read::<A>(x, "._0");
        c.read::<B>(x, "._1");
        c.read::<C>(x, "._2");
    }
}

impl<T: Probe> Probe for DeviceOption<T> {
    fn random(rng: &mut Rng) -> Self {
        rng.bool().then(|| T::random(rng)).into()
    }

    fn leaves(&self, at: usize, out: &mut Leaves) {
        matches!(self, Self::Some(_)).leaves(at, out);
        if let Self::Some(value) = self {
            out.part(self, value, at);
        }
    }

    fn read(x: &str, c: &mut Reader) {
        c.read::<u8>(x, ".tag");
        c.when(x, ".tag == DeviceOption_Some", &|c| {
            c.read::<T>(x, ".Some.value")
        });
    }
}

impl<T: Probe> Probe for Wrapping<T> {
    fn random(rng: &mut Rng) -> Self {
        Self(T::random(rng))
    }

    fn leaves(&self, at: usize, out: &mut Leaves) {
        self.0.leaves(at, out);
    }

    fn read(x: &str, c: &mut Reader) {
        T::read(x, c);
    }
}

impl<T: Secret> Probe for HostOnly<T> {
    fn random(rng: &mut Rng) -> Self {
        Self(T::random(rng))
    }

    fn leaves(&self, _: usize, _: &mut Leaves) {}

    fn read(_: &str, _: &mut Reader) {}
}
