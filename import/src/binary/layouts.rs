//! Describes the generated types as the derive will, before rustc has seen them.
//!
//! A mistake here cannot go unseen. nvcc checks these layouts against C++ and stores their
//! fingerprints, and a load compares those with the fingerprints of the real types.
//!
//! A `Layout` refers to its parts for `'static`, so the layouts are leaked. They are small beside
//! the source, and a build script or the command ends soon.

use std::cell::RefCell;
use std::collections::HashMap;

use devcopy::__import::new_layout;
use devcopy::DeviceCopy;
use devcopy::layout::{self, Kind, Layout, Name, Role};

use crate::error::{Error, Result};
use crate::import::Import;
use crate::model::{Body, Field, Item, Kernel, Label, Module, Passed, Ty, View};

/// A layout gives the target of a pointer as a plain function, so that a type can point to itself.
/// These are a fixed set of such functions, each of which returns one of the [`TARGETS`].
static TARGET_FUNCTIONS: [[fn() -> &'static Layout; ROW]; ROW] = {
    fn target<const HIGH: usize, const LOW: usize>() -> &'static Layout {
        TARGETS.with_borrow(|targets| targets[HIGH * ROW + LOW])
    }
    macro_rules! table {
        ($($n:literal)*) => { table!([$($n)*] [$($n)*]) };
        ([$($high:literal)*] $lows:tt) => { [$(table!($high $lows)),*] };
        ($high:literal [$($low:literal)*]) => { [$(target::<$high, $low>),*] };
    }
    table!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
};
const ROW: usize = 32;

thread_local! {
    /// The targets of the pointers in the module that this thread works on.
    static TARGETS: RefCell<Vec<&'static Layout>> = const { RefCell::new(Vec::new()) };
}

/// The layouts of one module. They may be used only on this thread, after
/// [`finish`](Self::finish), and until the next module's are finished.
pub(super) struct Layouts<'a> {
    import: &'a Import,
    module: &'a Module,
    /// Types that are one type in Rust must have one layout, as a fingerprint numbers them.
    known: HashMap<Ty, &'static Layout>,
    /// The opaque types, by the integers that hold them. The derive sees only those integers.
    opaque: HashMap<Ty, &'static Layout>,
    targets: Vec<Ty>,
    count: u32,
}

impl<'a> Layouts<'a> {
    pub fn new(import: &'a Import, module: &'a Module) -> Self {
        Self {
            import,
            module,
            known: HashMap::new(),
            opaque: HashMap::new(),
            targets: Vec::new(),
            count: 0,
        }
    }

    /// A view has the fingerprint of a pointer, and a CUDA kernel has no parameter for a `Local`.
    /// The offsets of the fields play no part.
    pub fn signature(&mut self, kernel: &Kernel) -> Result<&'static Layout> {
        let mut fields = Vec::new();
        let mut labels = Vec::new();
        let mut size = 0_usize;
        let mut align = 1;
        for (label, passed) in &kernel.parameters {
            let layout = match passed {
                Passed::Value(ty) => self.of(ty)?,
                Passed::View { view, element, .. } => self.of(&Ty::Pointer {
                    target: element.clone().into(),
                    is_writable: matches!(view, View::GlobalMut | View::GlobalOneMut),
                })?,
                Passed::Local(_) | Passed::Handle(_) => continue,
            };
            let offset = size.next_multiple_of(layout.align());
            size = offset + layout.size();
            align = align.max(layout.align());
            let name = leak(&label.name);
            fields.push(layout::Field {
                name,
                offset,
                layout,
            });
            labels.push(label);
        }
        let kind = Kind::Struct {
            name: name(&kernel.struct_name),
            fields: fields.leak(),
            role: Role::Record,
        };
        Ok(self.make(size.next_multiple_of(align), align, kind, c_names(labels)))
    }

    pub fn of(&mut self, ty: &Ty) -> Result<&'static Layout> {
        if let Some(known) = self.known.get(ty) {
            return Ok(known);
        }
        let facts = self.module.items.facts(ty);
        let layout = match ty {
            Ty::BuiltIn(built_in) => built_in.layout,
            Ty::Array(element, len) => {
                let element = self.of(element)?;
                let kind = Kind::Array { element, len: *len };
                self.make(element.size() * len, element.align(), kind, Vec::new())
            }
            Ty::Pointer {
                target,
                is_writable,
            } => {
                let kind = Kind::Pointer {
                    target: self.target_function(target)?,
                    writable: *is_writable,
                };
                self.make(facts.size, facts.align, kind, Vec::new())
            }
            Ty::Item(id) => self.item(&self.module.items[*id])?,
        };
        self.known.insert(ty.clone(), layout);
        Ok(layout)
    }

    /// Makes the layouts of the pointers' targets, which may lead to further targets.
    pub fn finish(mut self) -> Result<()> {
        let mut layouts = Vec::new();
        while let Some(target) = self.targets.get(layouts.len()).cloned() {
            layouts.push(self.of(&target)?);
        }
        TARGETS.set(layouts);
        Ok(())
    }

    fn target_function(&mut self, target: &Ty) -> Result<fn() -> &'static Layout> {
        let known = self.targets.iter().position(|other| other == target);
        let position = known.unwrap_or(self.targets.len());
        self.targets.extend(known.is_none().then(|| target.clone()));
        let function = TARGET_FUNCTIONS.as_flattened().get(position);
        function.copied().ok_or_else(|| {
            Error::Invalid(format!(
                "under nvcc, the kernels of one import can point to {} different types: import \
                 fewer kernels at once",
                ROW * ROW
            ))
        })
    }

    fn item(&mut self, item: &Item) -> Result<&'static Layout> {
        let name = name(&item.name);
        let mut stated = c_names(item.body.fields().iter().map(|field| &field.label));
        let kind = match &item.body {
            Body::Struct { fields, .. } => Kind::Struct {
                name,
                fields: self.fields(fields)?,
                role: Role::Record,
            },
            Body::Union { fields, .. } => Kind::Union {
                name,
                fields: self.fields(fields)?,
            },
            Body::Enum { tag, variants } => {
                let Kind::Scalar(tag) = tag.layout.kind() else {
                    unreachable!("the tag of an enum is an integer")
                };
                let mut described = Vec::new();
                for variant in variants.iter().filter(|it| it.same_as.is_none()) {
                    let name = leak(&variant.name);
                    stated.extend(variant.stated_name().map(|c_name| (name, leak(c_name))));
                    described.push(layout::Variant {
                        name,
                        tag: variant.value,
                        fields: &[],
                    });
                }
                Kind::Enum {
                    name,
                    tag,
                    payload: 0,
                    variants: described.leak(),
                }
            }
            Body::Opaque { storage, .. } => return self.opaque(item, storage),
            Body::Existing { path, like } => {
                let given = self.import.layouts.get(path).copied();
                return given.map_or_else(|| self.of(like), Ok);
            }
            Body::Pending => unreachable!("the module is finished"),
            Body::Unsupported(reason) => {
                return Err(Error::Invalid(format!(
                    "nvcc cannot check a Rust type against `{}`, {reason}",
                    item.c_type
                )));
            }
        };
        Ok(self.make(item.facts.size, item.facts.align, kind, stated))
    }

    fn opaque(&mut self, item: &Item, storage: &Ty) -> Result<&'static Layout> {
        if let Some(known) = self.opaque.get(storage) {
            return Ok(known);
        }
        let (element, len) = (u8::LAYOUT, item.facts.size);
        let bytes = layout::Field {
            name: "bytes",
            offset: 0,
            layout: self.make(len, 1, Kind::Array { element, len }, Vec::new()),
        };
        let kind = Kind::Struct {
            name: name(&item.name),
            fields: vec![bytes].leak(),
            role: Role::Opaque,
        };
        let layout = self.make(len, item.facts.align, kind, Vec::new());
        self.opaque.insert(storage.clone(), layout);
        Ok(layout)
    }

    fn fields(&mut self, fields: &[Field]) -> Result<&'static [layout::Field]> {
        let mut described = Vec::new();
        for field in fields {
            let mut layout = self.of(&field.ty)?;
            let facts = self.module.items.facts(&field.ty);
            if layout.size() != facts.size {
                return Err(Error::Invalid(format!(
                    "the Rust type that is given for {} has {} bytes, and C's has {}",
                    field.label.doc[0],
                    layout.size(),
                    facts.size
                )));
            }
            if field.is_ignored {
                layout = self.make(facts.size, facts.align, Kind::Ignored, Vec::new());
            }
            described.push(layout::Field {
                name: leak(&field.label.name),
                offset: field.offset,
                layout,
            });
        }
        Ok(described.leak())
    }

    /// A layout with an identity of its own.
    fn make(&mut self, size: usize, align: usize, kind: Kind, c_names: CNames) -> &'static Layout {
        self.count += 1;
        let layout = new_layout(self.count, size, align, kind);
        Box::leak(Box::new(layout.with_c_members(c_names.leak())))
    }
}

/// The Rust name and the C name of each member that states a `c_name`.
type CNames = Vec<(&'static str, &'static str)>;

fn c_names<'a>(labels: impl IntoIterator<Item = &'a Label>) -> CNames {
    let pair = |label: &Label| Some((leak(&label.name), leak(label.c_name.as_ref()?)));
    labels.into_iter().filter_map(pair).collect()
}

fn name(base: &str) -> Name {
    Name {
        base: leak(base),
        params: &[],
    }
}

fn leak(text: &str) -> &'static str {
    String::from(text).leak()
}
