//! Sub-groups agree with Rust where the device has them, and do not build elsewhere.

use std::collections::BTreeMap;

use devcopy::{Context, Error, GlobalMut, Options};

use crate::harness::{Outcome, load, refused, require};

tests![
    sub_groups_match_rust,
    sub_groups_need_the_device_and_a_fixed_group,
];

/// The words that belong to one work-item.
const ROW: usize = 80;

/// Each work-item fills a row, in the order of the groups and of the work-items in a group.
const SOURCE: &str = "
#include <devcopy/math.h>
#define EXCHANGE(type, unit) { \\
    type value = (type)(unit) * (type)number; \\
    *out++ = (slong)sub_group_broadcast(value, size - 1); \\
    *out++ = (slong)sub_group_shuffle(value, 3 * lane % 37); \\
    *out++ = (slong)sub_group_shuffle_xor(value, 5); \\
    *out++ = (slong)sub_group_shuffle_up(value, 2); \\
    *out++ = (slong)sub_group_shuffle_down(value, 3); \\
    *out++ = (slong)sub_group_shuffle_up(value, UINT_MAX); \\
    *out++ = (slong)sub_group_shuffle_down(value, UINT_MAX); \\
    *out++ = (slong)sub_group_reduce_add(value); \\
    *out++ = (slong)sub_group_reduce_min(value); \\
    *out++ = (slong)sub_group_reduce_max(value); \\
}
DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    uint plane = local_id(2) + local_size(2) * (uint)group_id(0);
    uint item = local_id(0) + local_size(0) * (local_id(1) + local_size(1) * plane);
    DEVCOPY_GLOBAL slong *out = f->ptr + ROW * item;
    *out++ = DEVCOPY_SUB_GROUPS;
#if DEVCOPY_SUB_GROUPS
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    uint number = 1 + item * 29 % 101;
    *out++ = DEVCOPY_DOUBLES;
    *out++ = get_sub_group_id();
    *out++ = lane;
    *out++ = size;
    *out++ = get_max_sub_group_size();
    *out++ = get_num_sub_groups();
    *out++ = sub_group_any(lane + 1 == size);
    *out++ = sub_group_any(lane == size);
    *out++ = sub_group_all(number);
    *out++ = sub_group_all(lane + 1 < size);
    EXCHANGE(int, -3)
    EXCHANGE(uint, 1000003)
    EXCHANGE(slong, -0x100000001)
    EXCHANGE(ulong, 0x300000005)
    EXCHANGE(float, -7)
#if DEVCOPY_DOUBLES
    EXCHANGE(double, 0x100000001)
#endif
#endif
}";

/// The units of the calls of `EXCHANGE`.
const UNITS: [i64; 6] = [
    -3,
    1_000_003,
    -0x1_0000_0001,
    0x3_0000_0005,
    -7,
    0x1_0000_0001,
];

fn sub_groups_match_rust(context: &Context) -> Outcome {
    let device = context.device();
    let has_warps = device.name().contains("NVIDIA");
    // The last warp of these has 13 lanes, one lane, and all 32.
    for group in [[5, 3, 3], [11, 3, 1], [64, 1, 1]] {
        let items: usize = group.iter().product();
        let options = Options::new().group(group).define("ROW", ROW.to_string());
        let kernel = load::<GlobalMut<i64>>(context, SOURCE, &options)?;
        let mut out = context.buffer(2 * items * ROW)?;
        let range = [2 * group[0], group[1], group[2]];
        kernel.launch(&context.queue()?, range, out.view_mut())?;
        let words = out.to_vec()?;
        let must_have_them = has_warps || device.platform().contains("Intel");
        assert!(words[0] == 1 || !must_have_them);
        require(words[0] == 1, "sub-groups")?;

        for (index, words) in words.chunks(items * ROW).enumerate() {
            let mut sub_groups = BTreeMap::<_, Vec<_>>::new();
            for (item, row) in words.chunks(ROW).enumerate() {
                if has_warps {
                    assert_eq!(row[2..4], [item as i64 / 32, item as i64 % 32]);
                }
                let number = 1 + (index * items + item) as i64 * 29 % 101;
                sub_groups.entry(row[2]).or_default().push((number, row));
            }
            let count = sub_groups.len() as i64;
            assert!(sub_groups.keys().copied().eq(0..count));
            for members in sub_groups.values_mut() {
                members.sort_by_key(|(_, row)| row[3]);
                check_sub_group(members, count);
            }
        }
    }
    Ok(())
}

/// Checks the number and the row of each member, in the order of the lanes. The group has `count`
/// sub-groups.
#[track_caller]
fn check_sub_group(members: &[(i64, &[i64])], count: i64) {
    let size = members.len();
    for (lane, (_, row)) in members.iter().enumerate() {
        assert_eq!(row[3..5], [lane as i64, size as i64]);
        assert!((size as i64..=128).contains(&row[5]), "{row:?}");
        assert_eq!(row[6..11], [count, 1, 0, 1, 0]);
        let types = if row[1] == 1 { 6 } else { 5 };
        for (actual, unit) in row[11..].chunks(10).zip(&UNITS[..types]) {
            let values: Vec<_> = members.iter().map(|(number, _)| number * unit).collect();
            let from = |other: usize| *values.get(other).unwrap_or(&values[lane]);
            let expected = [
                values[size - 1],
                from(3 * lane % 37),
                from(lane ^ 5),
                from(lane.wrapping_sub(2)),
                from(lane + 3),
                values[lane],
                values[lane],
                values.iter().sum(),
                *values.iter().min().unwrap(),
                *values.iter().max().unwrap(),
            ];
            assert_eq!(actual, expected, "lane {lane} of {size}, unit {unit}");
        }
    }
}

fn sub_groups_need_the_device_and_a_fixed_group(context: &Context) -> Outcome {
    let source = "#include <devcopy/math.h>
    DEVCOPY_KERNEL(test) { DEVCOPY_FUNCTOR(f); *f->ptr = sub_group_reduce_add(1); }
    #if DEVCOPY_SUB_GROUPS
    DEVCOPY_ASSERT(0, \"they are present\");
    #endif";
    let result = load::<GlobalMut<i32>>(context, source, &Options::new());
    let Error::Build { log, .. } = refused(result, &["sub-group"]) else {
        panic!("the error is not from the compiler")
    };
    let is_present = log.contains("they are present");
    assert_eq!(
        log.contains("needs a fixed group size"),
        is_present,
        "{log}"
    );
    assert_eq!(
        log.contains("this device has no sub-groups"),
        !is_present,
        "{log}"
    );
    Ok(())
}
