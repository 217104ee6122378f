//! Turns a packed functor into the arguments of its kernel.

use super::{Function, Grid, MAX_PARAMETER_ALIGN, Parameter};
use crate::backend::{Arg, BufferImage, Format, Place, RawObject, Sampling, Storage};
use crate::declare::image::ImageAccess;
use crate::error::{Error, Limit, Result};
use crate::runtime::allocation::Use;

/// A packed functor, from which the arguments are gathered.
pub(crate) struct Arguments<'a> {
    /// The packed bytes. Gathering may rewrite the pointers among them.
    pub bytes: *mut u8,
    /// The functor's uses, in the order of their offsets. Views that were stamped while they were
    /// packed are left out.
    pub uses: &'a [Use<'a>],
    /// The bytes of group memory that the functor asks for.
    pub group_bytes: u64,
    /// Where the kernel finds the functor, if the function is staged.
    pub staged_at: Option<Place>,
}

impl Function {
    /// Fills `args` with the kernel's arguments for one launch. The arguments may point into the
    /// packed bytes.
    #[inline]
    pub fn gather(
        &self,
        arguments: &Arguments<'_>,
        grid: &Grid,
        args: &mut Vec<Arg>,
    ) -> Result<()> {
        Limit::GroupMemory.check(arguments.group_bytes, self.spare_group_memory)?;
        self.check_resident(grid, arguments.group_bytes)?;
        self.check_constants(arguments)?;
        if self.has_addresses && !arguments.uses.is_empty() {
            self.check_addresses(arguments.uses)?;
        }
        args.resize(self.parameters.len(), Arg::Word(0));
        for (&parameter, arg) in self.parameters.iter().zip(args) {
            *arg = match parameter {
                Parameter::Zeros(size) => Arg::Bytes(ZEROS[..size].as_ptr(), size),
                Parameter::Value { offset, size } => {
                    Arg::Bytes(arguments.bytes.wrapping_add(offset), size)
                }
                Parameter::Staged => arguments.staged_pointer(),
                Parameter::Extent(axis) => Arg::Word(grid.extent[axis] as u64),
                // OpenCL refuses a size of zero.
                Parameter::GroupMemory => Arg::Group(arguments.group_bytes.max(1) as usize),
                Parameter::Local { offset, element } => {
                    Arg::Group((arguments.word(offset + 8) as usize * element).max(1))
                }
                Parameter::Sampler(at) => Arg::Sampler(Sampling::numbered(arguments.word(at))),
                Parameter::Pointer(at) => self.pointer(arguments, at)?,
                Parameter::BufferImage {
                    offset,
                    format,
                    access,
                } => self.buffer_image(arguments, offset, format, access)?,
                Parameter::Reports => self.reports.as_ref().expect("the load made it").arg(),
                Parameter::Rebuilt(at) => arguments.rebuild(at),
            };
        }
        Ok(())
    }

    /// Refuses a view that is larger than a `constant` pointer may reach.
    #[inline]
    fn check_constants(&self, arguments: &Arguments<'_>) -> Result<()> {
        for &at in &self.constants {
            let bytes = arguments.used_at(at).map_or(0, |used| used.region.bytes);
            Limit::ConstantBytes.check(bytes, self.context.limit(|info| info.constant_bytes))?;
        }
        Ok(())
    }

    /// Refuses a view of an OpenCL object, which has no address, unless the view is a parameter of
    /// its own.
    fn check_addresses(&self, uses: &[Use<'_>]) -> Result<()> {
        let mut objects = uses
            .iter()
            .filter(|used| used.region.storage() == Storage::Object);
        let is_parameter = |at| self.parameters.iter().any(|own| own.own_view() == Some(at));
        match objects.find(|used| !is_parameter(used.at)) {
            Some(stored) => Err(Error::Unsupported(format!(
                "{} has no address: pass it as a plain parameter, or copy it to a `Buffer`",
                self.name_of(stored.at)
            ))),
            None => Ok(()),
        }
    }

    /// The argument for a plain pointer parameter.
    #[inline]
    fn pointer(&self, arguments: &Arguments<'_>, at: usize) -> Result<Arg> {
        match arguments.used_at(at) {
            // An empty view may point just past its allocation, which drivers refuse.
            Some(used) if used.region.bytes == 0 => Ok(Arg::Address(0)),
            Some(used) if used.region.storage() == Storage::Object => self.object(arguments, used),
            _ => Ok(Arg::Address(arguments.word(at))),
        }
    }

    /// The argument for an image over the view at `at`, which was checked when the image was made.
    fn buffer_image(
        &self,
        arguments: &Arguments<'_>,
        at: usize,
        format: Format,
        access: ImageAccess,
    ) -> Result<Arg> {
        let used = arguments.used_at(at).expect("an image has memory");
        let region = used.region;
        if region.storage() == Storage::Object {
            // The rules for the parts of a buffer object hold for their images too.
            self.object(arguments, used)?;
        }
        Ok(Arg::BufferImage(BufferImage {
            memory: region.allocation.memory,
            offset: region.offset(),
            bytes: region.bytes,
            is_whole: region.is_whole(),
            format,
            access,
        }))
    }

    /// The argument for a view of a buffer object. A kernel sees an object from its start, so a
    /// view of a part needs a sub-buffer.
    fn object(&self, arguments: &Arguments<'_>, used: &Use<'_>) -> Result<Arg> {
        let region = used.region;
        let name = || self.name_of(used.at);
        let object = region.allocation.memory.object;
        let offset = region.offset();
        let bytes = region.bytes;
        if region.is_whole() {
            return Ok(Arg::Object(object));
        }
        let align = self.context.base_align();
        if !offset.is_multiple_of(align) {
            return Err(Error::Unsupported(format!(
                "{} starts {offset} bytes into a buffer object, and a kernel's own pointer can \
                 start only at a multiple of {align}: pass the whole buffer and an index, or use a \
                 functor",
                name()
            )));
        }
        let clashes = |other: &&Use<'_>| {
            other.at != used.at && (used.writes || other.writes) && other.region.overlaps(&region)
        };
        if let Some(other) = arguments.uses.iter().find(clashes) {
            let other = self.name_of(other.at);
            return Err(Error::Unsupported(format!(
                "{} overlaps {other}, which parts of a buffer object may not",
                name()
            )));
        }
        Ok(Arg::Part {
            object,
            offset,
            bytes,
        })
    }
}

/// The bytes of every [`Parameter::Zeros`]. A load refuses a parameter that is aligned further.
static ZEROS: [u8; MAX_PARAMETER_ALIGN] = [0; MAX_PARAMETER_ALIGN];

impl Arguments<'_> {
    #[inline]
    fn staged_pointer(&self) -> Arg {
        match self.staged_at {
            Some(Place::Object(object, _)) => Arg::Object(object),
            Some(Place::Address(address)) => Arg::Address(address),
            Some(Place::Host(_)) | None => unreachable!("a staged functor lies in device memory"),
        }
    }

    /// The use of the view at offset `at`. An absent view or a null pointer has none.
    #[inline]
    fn used_at(&self, at: usize) -> Option<&Use<'_>> {
        self.uses
            .get(self.uses.partition_point(|used| used.at < at))
            .filter(|used| used.at == at)
    }

    /// The 64 bits at `at`, where the function's layout has a pointer, a length or a sampler.
    #[inline]
    fn word(&self, at: usize) -> u64 {
        // SAFETY: the bytes are a packed value of that layout.
        unsafe { self.bytes.wrapping_add(at).cast::<u64>().read_unaligned() }
    }

    /// Rewrites the pointer at `at` as an offset into its buffer object, and returns the object.
    fn rebuild(&self, at: usize) -> Arg {
        let Some(Use { region, .. }) = self.used_at(at) else {
            return Arg::Object(RawObject::NULL);
        };
        // SAFETY: packing wrote a pointer there, so these bytes may be rewritten.
        unsafe {
            self.bytes
                .wrapping_add(at)
                .cast::<u64>()
                .write_unaligned(region.offset() as u64)
        };
        Arg::Object(region.allocation.memory.object)
    }
}
