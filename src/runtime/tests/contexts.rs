//! Several contexts in one process.

use std::collections::HashSet;

use super::rig::lazily;
use crate::backend::host::{Host, Profile, Schedule};
use crate::{Context, Device, usm};

fn open(profile: Profile) -> Context {
    let (driver, _) = Host::open(profile, Schedule::lazy());
    Context::around(Box::new(driver), vec![Device(profile.device())])
}

#[test]
#[expect(clippy::mutable_key_type, reason = "a context hashes its address")]
fn contexts_and_devices_are_keys_by_identity() {
    lazily(&[Profile::Cuda], |rig| {
        let of_a_queue = rig.context.queue()?.context().clone();
        let contexts = HashSet::from([rig.context.clone(), of_a_queue, open(rig.profile)]);
        assert_eq!(contexts.len(), 2);
        let devices: HashSet<_> = contexts.iter().map(Context::device).collect();
        assert_eq!(devices.len(), 1);
        Ok(())
    });
}

#[test]
fn a_transfer_searches_other_contexts_only_while_one_of_them_has_mapped_memory() {
    lazily(&[Profile::Cuda], |rig| {
        let searches = || rig.context.inner().others_have_mapped_in_place();
        let other = open(rig.profile);
        let theirs = other.usm(usm::Host).copy_of(&[1_u8])?;
        let own = rig.context.usm(usm::Host).copy_of(&[2_u8])?;
        let own_map = own.map()?;
        assert!(!searches());

        let their_map = theirs.map()?;
        assert!(searches());
        assert!(rig.context.inner().is_foreign(their_map.as_ptr()));
        assert!(!rig.context.inner().is_foreign(own_map.as_ptr()));

        drop(their_map);
        drop((theirs, other));
        assert!(!searches());
        Ok(())
    });
}
