//! A loaded value does not change when the memory that it came from changes. PoCL 7 would repeat
//! the load.

use devcopy::{Context, GlobalMut, Options};

use super::{load_existing, run_existing};
use crate::harness::{Outcome, load};

tests![
    a_functor_kernel_keeps_a_load_across_a_barrier,
    an_existing_kernel_keeps_a_load_across_a_barrier,
    a_load_is_kept_across_a_loop_without_barriers,
];

fn rotated() -> Vec<u32> {
    (0..16).map(|own| 100 + (own + 1) % 16).collect()
}

fn a_functor_kernel_keeps_a_load_across_a_barrier(context: &Context) -> Outcome {
    let source = "DEVCOPY_KERNEL(test) {
        DEVCOPY_FUNCTOR(f);
        DEVCOPY_SHARED uint tile[16];
        const uint own = local_id(0);
        tile[own] = own;
        group_barrier();
        const uint next = tile[(own + 1) % 16];
        group_barrier();
        tile[own] = 100;
        group_barrier();
        f->ptr[own] = next + tile[15 - own];
    }";
    let kernel = load::<GlobalMut<u32>>(context, source, &Options::new().group(16))?;
    let mut out = context.buffer(16)?;
    kernel.launch(&context.queue()?, 16, out.view_mut())?;
    assert_eq!(out.to_vec()?, rotated());
    Ok(())
}

fn an_existing_kernel_keeps_a_load_across_a_barrier(context: &Context) -> Outcome {
    let source = "kernel void test(global uint *out, uint later) {
        local uint tile[16];
        const uint own = get_global_id(0);
        tile[own] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint next = tile[(own + 1) % 16];
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[own] = later;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[own] = next + tile[15 - own];
    }";
    let kernel = load_existing(context, source, Options::new())?;
    assert_eq!(
        run_existing(&kernel, context, 100_u32, &[0; 16])?,
        rotated()
    );
    Ok(())
}

/// PoCL puts barriers of its own round a loop that all work-items run alike.
fn a_load_is_kept_across_a_loop_without_barriers(context: &Context) -> Outcome {
    let source = "kernel void test(global uint *out, uint rounds) {
        const uint own = get_global_id(0), first = out[own];
        out[own] = 77;
        uint sum = 0;
        for (uint i = 0; i < rounds; i++) sum += out[32 + 16 * i + own];
        out[16 + own] = sum;
        out[own] = first + 1;
    }";
    let kernel = load_existing(context, source, Options::new())?;
    let out = run_existing(&kernel, context, 2_u32, &Vec::from_iter(0..64))?;
    let sums = (0..16).map(|own| 80 + 2 * own);
    assert_eq!(out[..32], Vec::from_iter((1..=16).chain(sums)));
    Ok(())
}
