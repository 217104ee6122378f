//! The cache of kernels by functor type. The judge fails a test whose context is not released.

use super::kernels::load;
use super::rig::lazily;
use crate::backend::host::Profile;
use crate::{DeviceCopy, KernelCache};

#[derive(DeviceCopy)]
#[repr(C)]
struct Numbered<const A: u8, const B: u8>(u8);

#[test]
fn each_of_many_types_keeps_its_own_kernel() {
    lazily(&[Profile::Cuda], |rig| {
        let cache = KernelCache::new();
        let mut loads = 0;
        macro_rules! ask_for_each {
            ($($a:literal)*) => { $(ask_for_each!(@ $a: 0 1 2 3 4 5 6 7);)* };
            (@ $a:literal: $($b:literal)*) => {$(
                let name = concat!("kernel_", $a, $b);
                let kernel = cache.get_or_load(|| {
                    loads += 1;
                    rig.control.define(name, Numbered::<$a, $b>::LAYOUT, |_| Ok(()));
                    load::<Numbered<$a, $b>>(&rig.context, name)
                })?;
                assert!(format!("{kernel:?}").contains(name));
            )*};
        }
        // There are more types than the root of the tree has children.
        for _ in 0..2 {
            ask_for_each!(0 1 2 3 4);
        }
        assert_eq!((loads, cache.len()), (40, 40));
        Ok(())
    });
}
