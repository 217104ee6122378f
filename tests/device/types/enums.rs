//! Constants, tagged unions, and the checks on the way back.

use devcopy::{Context, DeviceCopy, DeviceOption, Global, GlobalMut, Options, Unpack};

use super::assert_reads;
use crate::harness::{Outcome, both_transports, load, refused};

tests![
    constants_have_their_values_at_every_width,
    both_forms_of_tagged_union_read_alike,
    a_variant_may_hold_views,
    what_a_kernel_writes_is_checked,
];

fn constants_have_their_values_at_every_width(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    enum Plain {
        Below = -2,
        Next,
    }

    #[derive(DeviceCopy)]
    #[repr(i64)]
    enum Signed {
        Least = i64::MIN,
    }

    #[derive(DeviceCopy)]
    #[repr(u64)]
    enum Unsigned {
        Most = u64::MAX,
    }

    assert_reads(
        context,
        || ([Plain::Below, Plain::Next], Signed::Least, Unsigned::Most),
        &[
            ("X._0[0] == Plain_Below && X._0[1] == Plain_Next", 1),
            ("X._1 == Signed_Least && X._2 == Unsigned_Most", 1),
            ("Plain_Next", -1),
            ("Signed_Least", i64::MIN),
            ("sizeof(Plain)", 4),
        ],
    )
}

fn both_forms_of_tagged_union_read_alike(context: &Context) -> Outcome {
    macro_rules! check {
        ($($repr:tt)*) => {{
            #[derive(DeviceCopy)]
            #[repr($($repr)*)]
            #[expect(clippy::enum_variant_names, reason = "C++ needs that member renamed")]
            enum Shape {
                Point,
                Dot(u8),
                Shape { side: i64, local: bool },
            }

            assert_reads(
                context,
                || {
                    let last = Shape::Shape { side: -8, local: true };
                    ([Shape::Point, Shape::Dot(7), last], DeviceOption::Some(9_u16))
                },
                &[
                    ("X._0[0].tag == Shape_Point && X._0[2].tag == Shape_Shape", 1),
                    ("X._0[1].Dot._0", 7),
                    ("X._0[2].Shape_2.side", -8),
                    ("X._0[2].Shape_2.local_", 1),
                    ("X._1.tag == DeviceOption_Some ? X._1.Some.value : 0", 9),
                ],
            )
        }};
    }
    check!(u8)?;
    check!(C)
}

fn a_variant_may_hold_views(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(u8)]
    enum Operand<'a> {
        Constant(i64),
        First(Global<'a, i64>),
        Later(i64, Global<'a, i64>),
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Copy<'a>(Operand<'a>, GlobalMut<'a, i64>);

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        switch (f->_0.tag) {
        case Operand_Constant: f->_1.ptr[0] = f->_0.Constant._0; break;
        case Operand_First: f->_1.ptr[0] = f->_0.First._0.ptr[0]; break;
        case Operand_Later: f->_1.ptr[0] = f->_0.Later._1.ptr[f->_0.Later._0]; break;
        }
    }";
    let queue = context.queue()?;
    let input = context.buffer_from(&[5, 6])?;
    let mut out = context.buffer(1)?;
    for options in both_transports(Options::new()) {
        let kernel = load::<Copy>(context, source, &options)?;
        let view = input.view();
        for (operand, expected) in [
            (Operand::Constant(4), 4),
            (Operand::First(view), 5),
            (Operand::Later(1, view), 6),
        ] {
            kernel.launch(&queue, 1, Copy(operand, out.view_mut()))?;
            assert_eq!(out.to_vec()?, [expected]);
        }
    }
    Ok(())
}

fn what_a_kernel_writes_is_checked(context: &Context) -> Outcome {
    #[derive(DeviceCopy, Unpack, Clone, Copy, Debug, PartialEq)]
    #[repr(u8)]
    enum Cell {
        Empty,
        Alive(bool),
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Write<'a>(GlobalMut<'a, Cell>, u8, u8);

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->_0.ptr[1].tag = f->_1;
        f->_0.ptr[1].Alive._0 = f->_2;
    }";
    let queue = context.queue()?;
    let kernel = load::<Write>(context, source, &Options::new())?;
    let mut cells = context.buffer_from(&[Cell::Empty; 2])?;
    let mut write = |tag, flag| {
        kernel.launch(&queue, 1, Write(cells.view_mut(), tag, flag))?;
        cells.to_vec()
    };
    refused(write(2, 0), &["element 1", "holds 2", "Cell"]);
    refused(write(1, 3), &["element 1", "`Alive.0` holds 3", "bool"]);
    assert_eq!(write(1, 1)?, [Cell::Empty, Cell::Alive(true)]);
    Ok(())
}
