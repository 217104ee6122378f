//! Cooperative launches, on every path that leads to the driver. The judge fails a plain launch of
//! a kernel that synchronises its grid, and a cooperative launch that is not resident.

use super::kernels::{LARGE, Mix, load, mixed};
use super::rig::{Rig, broken_rules, on_seeds};
use crate::backend::host::{Profile, Rule};
use crate::{Error, Kernel, LaunchConfig, Limit, Local, Result, UnsafeKernel, field};

const CUDA: [Profile; 2] = [Profile::Cuda, Profile::CudaWithoutStager];

fn cooperative<const N: usize>(rig: &Rig) -> Result<Kernel<Mix<'static, N>>> {
    load(&rig.context, &format!("cooperative_mix_{N}"))
}

/// The two numbers in the refusal of a grid that cannot be resident.
#[track_caller]
fn not_resident<T>(result: Result<T>) -> [u64; 2] {
    match result.map(drop) {
        Err(Error::OverLimit {
            limit: Limit::ResidentGroups,
            asked,
            allowed,
            ..
        }) => [asked, allowed],
        other => panic!("{other:?}"),
    }
}

/// Alternates a cooperative kernel with a plain one, so that the two share staging slots.
fn takes_every_path<const N: usize>(rig: &Rig) -> Result<()> {
    let kernels = [cooperative::<N>(rig)?, Mix::<N>::kernel(&rig.context)?];
    let seen = kernels.each_ref().map(|kernel| kernel.attributes());
    assert_eq!(seen.map(|seen| seen.is_cooperative), [true, false]);
    let queue = rig.context.queue()?;
    let mut buffer = rig.context.buffer_from(&[0])?;
    let mut expected = 0;
    for amount in 1..4 {
        for kernel in &kernels {
            let functor = Mix::new(None, buffer.view_mut(), amount);
            kernel.launch(&queue, 1, functor)?.wait()?;
            expected = mixed(expected, 0, amount);
        }
    }

    let resident = kernels[0].resident()?;
    resident.store(Mix::new(None, buffer.view_mut(), 0))?;
    for amount in 1..4 {
        resident.set(field!(Mix<N>, salt), amount)?;
        resident.launch(&queue, 1)?;
        expected = mixed(expected, 0, amount);
    }

    let mut recording = rig.context.recording();
    let steps = [
        recording.launch(&kernels[0], 1)?,
        recording.launch(&kernels[1], 1)?,
    ];
    for amount in 1..4 {
        for step in steps {
            recording.set(step, Mix::new(None, buffer.view_mut(), amount))?;
            expected = mixed(expected, 0, amount);
        }
        recording.replay(&queue)?;
    }
    assert_eq!(buffer.to_vec()?, [expected]);
    Ok(())
}

#[test]
fn a_kernel_that_synchronises_its_grid_is_launched_cooperatively() {
    on_seeds(&CUDA, 2, takes_every_path::<1>);
    on_seeds(&CUDA, 2, takes_every_path::<LARGE>);
}

#[test]
fn a_grid_that_cannot_be_resident_is_refused_on_every_path() {
    on_seeds(&CUDA, 1, |rig| {
        let kernel = cooperative::<1>(rig)?;
        let queue = rig.context.queue()?;
        let mut buffer = rig.context.buffer_from(&[0])?;
        assert_eq!(kernel.max_resident_groups(256, 0)?, 8);

        let functor = Mix::new(None, buffer.view_mut(), 1);
        assert_eq!(not_resident(kernel.launch(&queue, 2049, functor)), [9, 8]);
        let resident = kernel.resident()?;
        resident.store(Mix::new(None, buffer.view_mut(), 2))?;
        assert_eq!(not_resident(resident.launch(&queue, 2049)), [9, 8]);
        let mut recording = rig.context.recording();
        assert_eq!(not_resident(recording.launch(&kernel, 2049)), [9, 8]);

        resident.launch(&queue, 2048)?;
        assert_eq!(buffer.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn group_memory_counts_against_residency() {
    type Tile = (Local<u8>,);
    on_seeds(&[Profile::Cuda], 1, |rig| {
        let layout = <Tile as crate::DeviceCopy>::LAYOUT;
        rig.control.define("tiled", layout, |_| Ok(()));
        let kernel = UnsafeKernel::<Tile>::functor(&rig.context, "", "tiled")?;
        let queue = rig.context.queue()?;
        let config = LaunchConfig::grid(5, 32).cooperative(true);
        // SAFETY: the kernel does nothing.
        let launch = |bytes| unsafe { kernel.launch(&queue, config, (Local::new(bytes),)) };
        assert_eq!(kernel.max_resident_groups(32, 16 << 10)?, 4);
        assert_eq!(not_resident(launch(16 << 10)), [5, 4]);
        launch(8 << 10)?;

        let mut recording = rig.context.recording();
        // SAFETY: the kernel does nothing.
        let step = unsafe { recording.launch_unchecked(&kernel, config) }?;
        let refused = recording.set(step, (Local::new(16 << 10),));
        assert_eq!(not_resident(refused), [5, 4]);
        recording.set(step, (Local::new(8 << 10),))?;
        recording.replay(&queue)?.wait()
    });
}

#[test]
fn a_launch_that_declines_to_be_cooperative_is_plain() {
    let broken = broken_rules(Profile::Cuda, 0, |rig| {
        let kernel = cooperative::<1>(rig)?.0;
        let mut buffer = rig.context.buffer_from(&[0])?;
        let config = LaunchConfig::new(1 << 20).cooperative(false);
        let functor = Mix::new(None, buffer.view_mut(), 1);
        let queue = rig.context.queue()?;
        // SAFETY: the host back end refuses the launch.
        unsafe { kernel.launch(&queue, config, functor) }.map(drop)
    });
    assert_eq!(broken, [Rule::BadArgument]);
}
