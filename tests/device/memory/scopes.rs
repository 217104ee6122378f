//! Borrowed host memory.

use devcopy::{Context, Dialect};

use crate::harness::{Outcome, refused};
use crate::kernels::Mixer;

tests![
    a_lent_slice_has_its_contents_back_at_the_end,
    a_lent_slice_cannot_be_kept,
    a_lent_slice_in_a_functor_works_or_says_why
];

fn a_lent_slice_has_its_contents_back_at_the_end(context: &Context) -> Outcome {
    let queue = context.queue()?;
    let other = context.queue()?;
    let mut own = context.buffer(2)?;
    let mut host = [1_u32, 2, 3, 4, 5];
    let (left, right) = host.split_at_mut(3);
    queue.scope(|scope| {
        let left = scope.lend(left)?;
        let mut right = scope.lend(right)?;
        let nothing = scope.lend::<u32>(&mut [])?;
        assert_eq!((left.to_vec()?, nothing.len()), (vec![1, 2, 3], 0));
        queue.copy(left.view().range(1..)?, &mut own)?;
        other.copy(&own, right.view_mut())?;
        other.fill(right.view_mut().one(1)?, &9)?;
        std::mem::forget(right);
        Ok(())
    })?;
    assert_eq!(host, [1, 2, 3, 2, 9]);
    Ok(())
}

fn a_lent_slice_cannot_be_kept(context: &Context) -> Outcome {
    let mut host = [1_u32; 2];
    let mut recording = context.recording();
    let kept = context.queue()?.scope(|scope| {
        let mut lent = scope.lend(&mut host)?;
        let (from, to) = lent.view_mut().split_at(1)?;
        recording.copy(from, to)
    });
    refused(kept, &["lent only until its scope ends"]);
    Ok(())
}

fn a_lent_slice_in_a_functor_works_or_says_why(context: &Context) -> Outcome {
    let mixer = Mixer::new(context)?;
    let queue = context.queue()?;
    let mut host = [1];
    let launched = queue.scope(|scope| {
        mixer
            .salt(&queue, scope.lend(&mut host)?.view_mut(), 1)
            .map(drop)
    });
    if context.device().dialect() == Dialect::OpenCl && context.device().has_shared_pointers() {
        refused(launched, &["`to` has no address", "plain parameter"]);
        assert_eq!(host, [1]);
    } else {
        launched?;
        assert_eq!(host, [4]);
    }
    Ok(())
}
