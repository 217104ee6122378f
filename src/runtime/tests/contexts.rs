//! Several contexts in one process.

use std::collections::HashSet;

use super::rig::{lazily, open};
use crate::backend::host::{Call, Fault, Profile, Schedule};
use crate::{Context, Error, usm};

#[test]
#[expect(clippy::mutable_key_type, reason = "a context hashes its address")]
fn contexts_and_devices_are_keys_by_identity() {
    lazily(&[Profile::Cuda], |rig| {
        let of_a_queue = rig.context.queue()?.context().clone();
        let (other, _) = open(rig.profile, Schedule::lazy());
        let contexts = HashSet::from([rig.context.clone(), of_a_queue, other]);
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
        let (other, _) = open(rig.profile, Schedule::lazy());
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

#[test]
fn a_joined_event_waits_for_a_healthy_context_although_another_is_lost() {
    lazily(&[Profile::Cuda], |rig| {
        let (other, control) = open(rig.profile, Schedule::lazy());
        let fill = |context: &Context| {
            let mut buffer = context.buffer_from(&[0_u8])?;
            let event = context.queue()?.fill(&mut buffer, &1)?.event()?;
            Ok::<_, Error>((event, buffer))
        };
        let (failing, _theirs) = fill(&other)?;
        let (healthy, _own) = fill(&rig.context)?;
        control.plant(Fault::Refuse(Call::Wait), 0);
        assert_eq!(rig.control.waiting(), 1);

        assert!(matches!(failing.join(healthy).wait(), Err(Error::Lost(_))));
        assert_eq!(rig.control.waiting(), 0);
        Ok(())
    });
}
