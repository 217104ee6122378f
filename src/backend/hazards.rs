//! Finds the properties of a kernel's argument types that some drivers handle wrongly.

use std::collections::BTreeMap;

use super::Quirks;
use crate::layout::{Kind, Layout, TypeKey};

/// What a compiler must know about a kernel's arguments to work round its driver's
/// [`Quirks`]. The default describes arguments that need no care.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Hazards {
    /// The kernel may read a 64-bit number or pointer that is packed to 1 or 2 bytes. NVIDIA's
    /// assembler joins the pieces of such a number wrongly, unless optimisation is off.
    pub packs_tightly: bool,
    /// A parameter may be aligned to more than 16 bytes, which old releases of PoCL misplace.
    pub has_over_aligned_parameters: bool,
}

impl Hazards {
    /// The hazards of a kernel whose functor or signature is `arguments`.
    pub fn of(arguments: &'static Layout) -> Self {
        let is_over_aligned = |layout: &Layout| layout.align > 16;
        Self {
            packs_tightly: packs_tightly(arguments),
            has_over_aligned_parameters: is_over_aligned(arguments)
                || arguments
                    .fields()
                    .any(|field| is_over_aligned(field.layout)),
        }
    }

    /// Those of the hazards that matter to a driver with `quirks`.
    pub fn under(self, quirks: &Quirks) -> Self {
        Self {
            packs_tightly: self.packs_tightly && quirks.assembles_ptx,
            has_over_aligned_parameters: self.has_over_aligned_parameters
                && quirks.misplaces_aligned_structs,
        }
    }

    /// The hazards of both.
    pub fn with(self, other: Self) -> Self {
        Self {
            packs_tightly: self.packs_tightly || other.packs_tightly,
            has_over_aligned_parameters: self.has_over_aligned_parameters
                || other.has_over_aligned_parameters,
        }
    }
}

/// Whether `arguments` hold or point to a type that contains a 64-bit number and is aligned to
/// less than 4 bytes.
fn packs_tightly(arguments: &'static Layout) -> bool {
    let mut search = PackingSearch {
        pending: vec![arguments],
        holds_64_bits: BTreeMap::new(),
        is_found: false,
    };
    while let Some(layout) = search.pending.pop() {
        search.visit(layout);
    }
    search.is_found
}

struct PackingSearch {
    /// The targets of pointers. They are visited later, as a target may contain its own pointer.
    pending: Vec<&'static Layout>,
    /// The result of [`visit`](Self::visit) for each type that has been visited.
    holds_64_bits: BTreeMap<TypeKey, bool>,
    is_found: bool,
}

impl PackingSearch {
    /// Visits `layout` and its parts. Returns whether its own bytes contain a 64-bit number.
    fn visit(&mut self, layout: &'static Layout) -> bool {
        // This comes before the lookup, as one Rust type may be ignored here and sent elsewhere.
        if matches!(layout.kind, Kind::Ignored) {
            return false;
        }
        if let Some(&known) = self.holds_64_bits.get(&layout.identity.id()) {
            return known;
        }
        let mut holds_64_bits = match layout.kind {
            Kind::Scalar(scalar)
            | Kind::Vector {
                element: scalar, ..
            }
            | Kind::Enum { tag: scalar, .. } => scalar.size() >= 8,
            Kind::Pointer { target, .. } | Kind::GroupOffset { target } => {
                self.pending.push(target());
                true
            }
            Kind::Array { element, .. } => self.visit(element),
            // C may have such a number anywhere inside.
            _ => layout.is_opaque() && layout.size >= 8,
        };
        for field in layout.fields() {
            holds_64_bits |= self.visit(field.layout);
        }
        self.is_found |= holds_64_bits && layout.align < 4;
        self.holds_64_bits
            .insert(layout.identity.id(), holds_64_bits);
        holds_64_bits
    }
}

#[cfg(test)]
mod tests {
    use super::packs_tightly;
    use crate::{DeviceCopy, DevicePtr, HostOnly};

    #[derive(Clone, Copy, DeviceCopy)]
    #[device_copy(crate = crate)]
    #[repr(C, packed(2))]
    struct Tight {
        tag: u16,
        values: [u64; 2],
    }

    #[derive(Clone, Copy, DeviceCopy)]
    #[device_copy(crate = crate)]
    #[repr(C, packed(4))]
    struct Loose {
        tag: u16,
        value: f64,
    }

    #[derive(Clone, Copy, DeviceCopy)]
    #[device_copy(crate = crate)]
    #[repr(C, packed)]
    struct Narrow {
        tag: u8,
        value: u32,
    }

    #[test]
    fn a_tightly_packed_number_is_found_wherever_a_kernel_can_reach_it() {
        assert!(packs_tightly(Tight::LAYOUT));
        assert!(packs_tightly(<(u64, [Tight; 3])>::LAYOUT));
        assert!(packs_tightly(<(u64, DevicePtr<(u8, Tight)>)>::LAYOUT));
    }

    #[test]
    fn an_opaque_type_may_hide_one() {
        #[derive(DeviceCopy)]
        #[device_copy(crate = crate)]
        #[repr(C)]
        struct Hidden<T: bytemuck::Pod>(#[device_copy(opaque)] T);

        assert!(packs_tightly(Hidden::<[u16; 5]>::LAYOUT));
        assert!(!packs_tightly(Hidden::<[u16; 3]>::LAYOUT));
        assert!(!packs_tightly(Hidden::<[u32; 3]>::LAYOUT));
    }

    #[test]
    fn other_packing_needs_no_care() {
        assert!(!packs_tightly(<(Loose, Narrow, u64)>::LAYOUT));
        assert!(!packs_tightly(<(u8, HostOnly<Tight>)>::LAYOUT));
    }
}
