//! Each case beside this folder, put right. Tracing needs no device.

use devcopy::trace::{Reader, Traced, branch, fold, global_id, val, when};
use devcopy::{Global, GlobalMut, GlobalOut, GlobalShared};

fn write_at_any_index() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.whole().for_each(|y| y.set(0, 1));
    })
    .unwrap();
}

fn read_while_others_write() {
    Traced::<GlobalMut<u32>>::new(|y| {
        let y = y.into_read();
        let _ = y.get(0) + y.get(1);
    })
    .unwrap();
}

fn share_out_twice() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.grid(4).rows().for_each(|row| row.set(0, row.get(0) + 1));
    })
    .unwrap();
}

fn plain_write_beside_atomics() {
    Traced::<GlobalShared<u32>>::new(|y| {
        y.swap(0, y.fetch_or(1, 0));
    })
    .unwrap();
}

fn read_of_write_only() {
    Traced::<GlobalOut<u32>>::new(|y| {
        y.whole().for_each(|y| y.set(0, 1));
    })
    .unwrap();
}

fn atomics_on_a_struct() {
    Traced::<GlobalMut<f32>>::new(|sums| _ = sums.into_atomic()).unwrap();
}

fn wrong_kind_of_view() {
    Traced::<Global<u32>>::new(|x| _ = x.iter()).unwrap();
    Traced::<GlobalMut<u32>>::new(|y| _ = y.into_read().iter()).unwrap();
    Traced::<GlobalMut<u32>>::new(|y| _ = y.into_atomic().fetch_max(0, 1)).unwrap();
    Traced::<devcopy::GlobalNdMut<u32, 2>>::new(|y| _ = y.rows_along(0)).unwrap();
    Traced::<(Global<u32>, f32)>::new(|(x, index)| _ = x.get(index.cast::<usize>())).unwrap();
}

fn unchecked_write_is_unsafe() {
    Traced::<GlobalMut<u32>>::new(|y| {
        when(global_id(0).lt(y.len()), || unsafe {
            y.set_unchecked(global_id(0), 1)
        });
    })
    .unwrap();
}

fn assignment_in_a_branch() {
    Traced::<GlobalMut<u32>>::new(|y| {
        y.iter_mut()
            .for_each(|mut y| *y = branch(y.eq(0), || *y + 1, || *y));
    })
    .unwrap();
}

fn value_escapes_its_loop() {
    Traced::<GlobalMut<u32>>::new(|y| {
        fold(y.len(), val(0), |_, index| index);
    })
    .unwrap();
}

fn value_leaves_its_thread() {
    Traced::<GlobalMut<u32>>::new(|y| {
        let len = std::thread::spawn(|| 1).join().unwrap();
        let _ = y.len() + len;
    })
    .unwrap();
}

fn read_before_the_barrier() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let own = group.share([group.local()]);
        Reader::get(&own.barrier(group), 0);
    })
    .unwrap();
}

fn write_after_the_barrier() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1)]).barrier(group);
        let next = all.get(1);
        all.stripes(group).set(0, next);
    })
    .unwrap();
}

fn write_through_a_reader() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1)]).barrier(group);
        all.blocks(group).set(0, val(2));
    })
    .unwrap();
}

fn read_after_partition() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1); 2]).barrier(group);
        let pairs = all.pairs(group, 1);
        pairs.set(0, pairs.get(1));
    })
    .unwrap();
}

fn partition_twice() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let near = group.share([val(1); 2]).barrier(group).pairs(group, 1);
        near.set(0, val(2));
        near.barrier(group).pairs(group, 2).set(1, val(3));
    })
    .unwrap();
}

fn pairs_differ_between_work_items() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let mask = group.index().uniform();
        group.share([val(1); 2]).barrier(group).pairs(group, mask);
    })
    .unwrap();
}

fn barrier_in_a_branch() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        let all = group.share([val(1)]).barrier(group);
        when(group.local().eq(0), || _ = all.get(1));
    })
    .unwrap();
}

fn barrier_in_a_loop() {
    Traced::<GlobalMut<u32>>::in_groups([8], |_, group| {
        group.repeat(4, |group, i| drop(group.share([i]).barrier(group)));
    })
    .unwrap();
}

fn group_loop_differs_between_work_items() {
    Traced::<GlobalMut<u32>>::in_groups([8], |y, group| {
        group.fold(y.len().uniform(), (), |group, (), i| {
            drop(group.share([i]).barrier(group))
        });
    })
    .unwrap();
}

fn barrier_at_the_ragged_end() {
    Traced::<Global<u32>>::in_groups([8], |x, group| {
        group.share([x.iter().unwrap_or(0)]).barrier(group);
    })
    .unwrap();
}

fn untraceable_types() {
    Traced::<GlobalMut<u32>>::new(|_| ()).unwrap();
}

mod library {
    #[derive(devcopy::DeviceCopy, devcopy::trace::Trace)]
    #[repr(C)]
    pub struct Span {
        pub start: u32,
        len: u32,
    }
}

fn private_field() {
    Traced::<GlobalMut<library::Span>>::new(|spans| {
        spans.iter_mut().for_each(|mut span| span.start += 1)
    })
    .unwrap();
}

fn main() {
    write_at_any_index();
    read_while_others_write();
    share_out_twice();
    plain_write_beside_atomics();
    read_of_write_only();
    atomics_on_a_struct();
    wrong_kind_of_view();
    unchecked_write_is_unsafe();
    assignment_in_a_branch();
    value_escapes_its_loop();
    value_leaves_its_thread();
    read_before_the_barrier();
    write_after_the_barrier();
    write_through_a_reader();
    read_after_partition();
    partition_twice();
    pairs_differ_between_work_items();
    barrier_in_a_branch();
    barrier_in_a_loop();
    group_loop_differs_between_work_items();
    barrier_at_the_ragged_end();
    untraceable_types();
    private_field();
}
