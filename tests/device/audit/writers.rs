//! Manual implementations of `DeviceCopy` that keep the trait's rules in unusual ways.

use devcopy::layout::{Field, Kind, Layout, Name, Role, Sink};
use devcopy::{Context, DeviceCopy, GlobalMut, Options};

use crate::harness::{Outcome, load};

tests![a_field_that_is_written_and_then_zeroed_arrives_as_zeros];

fn a_field_that_is_written_and_then_zeroed_arrives_as_zeros(context: &Context) -> Outcome {
    #[repr(C)]
    struct Table([u32; 602]);

    // SAFETY: the description is true, and the word that it ignores ends up as zeros.
    unsafe impl DeviceCopy for Table {
        const LAYOUT: &'static Layout = &Layout::of::<Self>(Kind::Struct {
            name: Name {
                base: "Table",
                params: &[],
            },
            fields: &[
                Field {
                    name: "words",
                    offset: 0,
                    layout: <[u32; 600]>::LAYOUT,
                },
                Field {
                    name: "secret",
                    offset: 2400,
                    layout: &Layout::of::<u32>(Kind::Ignored),
                },
                Field {
                    name: "last",
                    offset: 2404,
                    layout: u32::LAYOUT,
                },
            ],
            role: Role::Record,
        });

        unsafe fn write_parts<S: Sink>(this: *const Self, out: *mut u8, sink: &mut S) {
            // SAFETY: the value is that array.
            unsafe { <[u32; 602]>::write_parts(this.cast(), out, sink) };
            // SAFETY: the word lies in the output.
            unsafe { out.wrapping_add(2400).write_bytes(0, 4) };
        }
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Tail<'a>(GlobalMut<'a, u32>, Table);

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->_0.ptr[0] = f->_1.words[599];
        f->_0.ptr[1] = f->_1.secret[0];
        f->_0.ptr[2] = f->_1.last;
    }";
    let kernel = load::<Tail>(context, source, &Options::new())?;
    let mut out = context.buffer(3)?;
    kernel.launch(&context.queue()?, 1, Tail(out.view_mut(), Table([7; 602])))?;
    assert_eq!(out.to_vec()?, [7, 0, 7]);
    Ok(())
}
