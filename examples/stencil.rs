//! Red-black Gauss-Seidel in place, checked against plain Rust.
//!
//! A sweep reads one colour of the grid and writes the other, so its input and output are the same
//! memory. `GlobalShared` is the view that allows that.

use devcopy::{Context, DeviceCopy, GlobalShared, Kernel, Options, Result};

#[derive(DeviceCopy)]
#[repr(C)]
struct Sweep<'a> {
    grid: GlobalShared<'a, f32>,
    width: u32,
    red: bool,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(sweep) {
    DEVCOPY_FUNCTOR(f);
    ulong x = global_id(0), y = global_id(1), width = f->width;
    if (x == 0 || x + 1 >= width || y == 0 || y + 1 >= f->grid.len / width) return;
    if ((x + y) % 2 != f->red) return;
    DEVCOPY_GLOBAL float *cell = f->grid.ptr + y * width + x;
    *cell = (cell[-1] + cell[1] + *(cell - width) + cell[width]) * 0.25f;
}";

const WIDTH: usize = 33;
const HEIGHT: usize = 20;
const SWEEPS: usize = 20;

/// One sweep in plain Rust.
fn reference_sweep(grid: &mut [f32], red: bool) {
    for y in 1..HEIGHT - 1 {
        for x in (1..WIDTH - 1).filter(|x| (x + y) % 2 == usize::from(red)) {
            let cell = y * WIDTH + x;
            let sum = grid[cell - 1] + grid[cell + 1] + grid[cell - WIDTH] + grid[cell + WIDTH];
            grid[cell] = sum * 0.25;
        }
    }
}

fn main() -> Result<()> {
    let mut expected = vec![0.0_f32; WIDTH * HEIGHT];
    expected[..WIDTH].fill(100.0);

    let context = Context::new()?;
    let queue = context.queue()?;
    let mut buffer = context.buffer_from(&expected)?;

    let options = Options::new().dimensions(2);
    // SAFETY: a work-item writes only its own cell, which is inside the border, and reads only its
    // neighbours, which have the other colour.
    let sweep = unsafe { Kernel::<Sweep>::functor_with(&context, SOURCE, "sweep", &options) }?;
    let grid = buffer.view_mut().into_shared();
    let width = WIDTH as u32;
    for number in 0..SWEEPS {
        let red = number % 2 == 0;
        sweep.launch(&queue, [WIDTH, HEIGHT], Sweep { grid, width, red })?;
        reference_sweep(&mut expected, red);
    }

    assert_eq!(buffer.to_vec()?, expected);
    let device = context.device();
    println!("{device}: {SWEEPS} sweeps in place over {WIDTH} x {HEIGHT} cells");
    Ok(())
}
