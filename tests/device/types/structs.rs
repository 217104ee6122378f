//! Packing, unions, bridges and awkward names.

use devcopy::vector::cuda::Float3;
use devcopy::{Context, DeviceCopy, Global, HostOnly, ViaBytemuck, ViaZerocopy};

use super::assert_reads;
use crate::harness::Outcome;

tests![
    packed_structs_may_hold_anything,
    packed_numbers_are_read_at_every_offset,
    unions_and_bridges,
    arrays_of_arrays_of_structs,
    reserved_and_repeated_names_build,
    an_upload_sends_zeros_for_padding,
];

#[derive(DeviceCopy, Clone, Copy)]
#[repr(C)]
struct Padded(u8, u32);

fn packed_structs_may_hold_anything(context: &Context) -> Outcome {
    macro_rules! check {
        ($pack:literal, $size:literal) => {{
            #[derive(DeviceCopy)]
            #[repr(C, packed($pack))]
            struct Tight<'a>(u8, i64, Padded, Float3, Global<'a, i16>);

            let buffer = context.buffer_from(&[5, 6])?;
            assert_reads(
                context,
                || Tight(1, -2, Padded(0, 3), [0.0, 0.0, 4.0].into(), buffer.view()),
                &[
                    ("X._1", -2),
                    ("X._2._1", 3),
                    ("X._3.z", 4),
                    ("X._4.ptr[1]", 6),
                    ("sizeof(Tight)", $size),
                ],
            )
        }};
    }
    check!(1, 53)?;
    check!(4, 56)
}

/// An assembler that widens the loads must put the pieces together again.
fn packed_numbers_are_read_at_every_offset(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, packed)]
    struct Packed<T, const N: usize>([u8; N], T);

    #[derive(DeviceCopy)]
    #[repr(C, align(16))]
    struct At<T, const N: usize>(Packed<T, N>);

    fn check<T: DeviceCopy + Copy + Into<i64>>(context: &Context, value: T) -> Outcome {
        macro_rules! at {
            ($($offset:literal)*) => {
                // Each offset gets its own kernel, as one read can change how the next is compiled.
                $(
                    let functor = || At(Packed([9; $offset], value));
                    assert_reads(context, functor, &[("X._0._1", value.into())])?;
                )*
            };
        }
        at!(1 2 3 4 5 6 7 10 14);
        Ok(())
    }
    check(context, 0x1122_3344_5566_7788_i64)?;
    check(context, 0x8899_aabb_u32)?;
    check(context, -0x1122_3344_i32)
}

fn unions_and_bridges(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    union Bits {
        real: f32,
        word: u32,
    }

    let bridges = || {
        (
            ViaBytemuck::<u128>::new(7 << 8),
            ViaZerocopy::<[f32; 3], Float3>::new([0.0, 8.0, 0.0]),
        )
    };
    assert_reads(
        context,
        || {
            (
                Bits { real: 1.0 },
                bridges(),
                HostOnly(String::from("secret")),
            )
        },
        &[
            ("X._0.word", 0x3f80_0000),
            ("X._1._0.bytes[1]", 7),
            ("X._1._1.y", 8),
            ("X._2[0] | X._2[9]", 0),
        ],
    )
}

fn arrays_of_arrays_of_structs(context: &Context) -> Outcome {
    let value = || [0, 10].map(|row| [1, 2, 3].map(|column| Padded(row, column)));
    assert_reads(
        context,
        value,
        &[("X[1][0]._0", 10), ("X[1][2]._1", 3), ("sizeof(X)", 48)],
    )
}

fn reserved_and_repeated_names_build(context: &Context) -> Outcome {
    mod other {
        #[derive(devcopy::DeviceCopy)]
        #[repr(C)]
        pub struct Params(pub u64);
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Params {
        local: other::Params,
        class: u8,
        r#type: u8,
        größe: u8,
        #[device_copy(c_name = "numSteps")]
        steps: u8,
    }

    assert_reads(
        context,
        || Params {
            local: other::Params(1),
            class: 2,
            r#type: 3,
            größe: 4,
            steps: 5,
        },
        &[
            ("X.local_._0", 1),
            ("X.class_", 2),
            ("X.type", 3),
            ("X.gr_u00f6_u00dfe", 4),
            ("X.numSteps", 5),
            ("sizeof(Params_2)", 8),
        ],
    )
}

fn an_upload_sends_zeros_for_padding(context: &Context) -> Outcome {
    let words = [u64::MAX; 9];
    // SAFETY: any bytes are valid for `Padded`, which is as large as a `u64` and less aligned.
    let dirty = unsafe { &*words.as_ptr().cast::<[Padded; 9]>() };
    let buffer = context.buffer_from(dirty)?;
    let word = |index| format!("((DEVCOPY_GLOBAL const slong *)X.ptr)[{index}]");
    assert_reads(
        context,
        || buffer.view(),
        &[(&word(0), !0xffff_ff00), (&word(8), !0xffff_ff00)],
    )
}
