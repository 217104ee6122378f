//! Generic functors, and the names that their kernels can use.

use devcopy::{AnyKernel, Context, DeviceCopy, Global, GlobalMut, Kernel, Options};

use super::{SAXPY, Saxpy};
use crate::harness::{Outcome, load};

tests![
    the_body_names_type_and_const_parameters,
    instantiations_of_one_type_live_side_by_side,
    a_bare_name_does_not_rename_a_member,
    a_type_parameter_does_not_rename_a_member,
    a_type_parameter_hides_a_type_of_its_name,
    one_source_holds_kernels_for_several_functors,
    a_kernel_outlives_the_borrows_in_its_functor,
];

fn the_body_names_type_and_const_parameters(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sum<'a, 'b, T, const N: usize, Hook> {
        terms: [T; N],
        more: Global<'a, T>,
        yet_more: Global<'b, T>,
        out: GlobalMut<'a, T>,
        #[device_ignore]
        hook: Hook,
    }

    fn sum<T: devcopy::Unpack + bytemuck::Pod, const N: usize>(
        context: &Context,
        terms: [T; N],
    ) -> Outcome<T> {
        let source = "DEVCOPY_KERNEL(test) {
            DEVCOPY_FUNCTOR(f);
            T sum = f->more.ptr[0] + f->yet_more.ptr[0];
            for (int i = 0; i < N; i++) sum += f->terms[i];
            #if N == 2
            sum += sizeof(T);
            #endif
            f->out.ptr[0] = sum;
        }";
        let more = context.buffer_from(&terms)?;
        let mut out = context.buffer(1)?;
        let functor = Sum {
            terms,
            more: more.view(),
            yet_more: more.view(),
            out: out.view_mut(),
            hook: drop::<String>,
        };
        load::<Sum<T, N, _>>(context, source, &Options::new())?.launch(
            &context.queue()?,
            1,
            Box::new(functor),
        )?;
        Ok(out.to_vec()?[0])
    }

    assert_eq!(sum(context, [0.5_f32, 1.0, 2.0])?, 4.5);
    assert_eq!(sum(context, [1_u64 << 40, 1])?, (3 << 40) + 1 + 8);
    Ok(())
}

fn instantiations_of_one_type_live_side_by_side(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Pair<T>(T, T);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Only<const N: usize>([u8; N]);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Mixed<'a> {
        bytes: Pair<u8>,
        nested: Pair<Pair<i64>>,
        only: Only<3>,
        out: GlobalMut<'a, i64>,
    }

    let source = "
    DEVCOPY_FN slong both(DEVCOPY_ARG const Pair_i64 *pair) { return pair->_0 + pair->_1; }
    DEVCOPY_FN slong last(DEVCOPY_ARG const Only *only) { return only->_0[2]; }
    DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        Pair_u8 bytes = f->bytes;
        f->out.ptr[0] = bytes._1 + both(&f->nested._1) + last(&f->only);
    }";
    let mut out = context.buffer(1)?;
    let nested = Pair(Pair(0, 0), Pair(-30, 400));
    let functor = Mixed {
        bytes: Pair(1, 2),
        nested,
        only: Only([0, 0, 5]),
        out: out.view_mut(),
    };
    load::<Mixed>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [377]);
    Ok(())
}

fn a_bare_name_does_not_rename_a_member(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Circle<T>(T);

    #[derive(DeviceCopy)]
    #[repr(C, u8)]
    enum Shape {
        Circle(Circle<f32>),
    }

    type Draw<'a> = (Shape, GlobalMut<'a, f32>);
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        Circle circle = f->_0.Circle._0;
        f->_1.ptr[0] = circle._0;
    }";
    let mut out = context.buffer(1)?;
    let functor = (Shape::Circle(Circle(2.5)), out.view_mut());
    load::<Draw>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [2.5]);
    Ok(())
}

fn a_type_parameter_does_not_rename_a_member(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C, u8)]
    enum Op {
        T(f32),
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Apply<'a, T> {
        op: Op,
        out: GlobalMut<'a, T>,
    }

    let source = "DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->out.ptr[0] = (T)f->op.T._0; }";
    let mut out = context.buffer(1)?;
    let functor = Apply {
        op: Op::T(2.5),
        out: out.view_mut(),
    };
    load::<Apply<i32>>(context, source, &Options::new())?.launch(&context.queue()?, 1, functor)?;
    assert_eq!(out.to_vec()?, [2]);
    Ok(())
}

fn a_type_parameter_hides_a_type_of_its_name(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Plain(u8);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Generic<T>(T);

    type Hidden = (Plain, Generic<u8>);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Sizes<'a, Plain, Generic>(Hidden, Generic, GlobalMut<'a, Plain>);

    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        f->_2.ptr[0] = 10 * sizeof(Plain) + sizeof(Generic);
    }";
    let mut out = context.buffer(1)?;
    let functor = Sizes((Plain(0), Generic(0)), 0, out.view_mut());
    load::<Sizes<i32, u16>>(context, source, &Options::new())?.launch(
        &context.queue()?,
        1,
        functor,
    )?;
    assert_eq!(out.to_vec()?, [42]);
    Ok(())
}

fn one_source_holds_kernels_for_several_functors(context: &Context) -> Outcome {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Set<'a>(GlobalMut<'a, u32>);

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Add<'a, T> {
        to: GlobalMut<'a, T>,
    }

    let source = "
    #ifdef DEVCOPY_FOR_Set
    DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->_0.ptr[0] = 40; }
    #endif
    #if defined(DEVCOPY_FOR_Add) && defined(DEVCOPY_FOR_Add_u32)
    DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); f->to.ptr[0] += STEP; }
    #endif";
    let queue = context.queue()?;
    let mut out = context.buffer(1)?;
    let options = Options::new().define("STEP", 2);
    load::<Set>(context, source, &options)?.launch(&queue, 1, Set(out.view_mut()))?;
    load::<Add<u32>>(context, source, &options)?.launch(&queue, 1, Add { to: out.view_mut() })?;
    assert_eq!(out.to_vec()?, [42]);
    Ok(())
}

fn a_kernel_outlives_the_borrows_in_its_functor(context: &Context) -> Outcome {
    let kept: Kernel<Saxpy<'static>> = load(context, SAXPY, &Options::new())?;
    let erased = AnyKernel::from(kept.clone());
    assert!(erased.downcast::<u32>().is_none());

    let queue = context.queue()?;
    let mut y = context.buffer(1)?;
    for step in [1.0, 2.0] {
        let x = context.buffer_from(&[step])?;
        kept.launch(&queue, 1, Saxpy::new(x.view(), y.view_mut(), 1.0))?;
        let found = erased
            .downcast::<Saxpy>()
            .expect("it is a kernel of `Saxpy`");
        found.launch(&queue, 1, Saxpy::new(x.view(), y.view_mut(), 10.0))?;
    }
    assert_eq!(y.to_vec()?, [33.0]);
    Ok(())
}
