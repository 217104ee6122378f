//! A kernel that many tests use.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Options, Queue, Queued, Result};

use crate::harness::load;

/// Sets `to[i] = to[i] * 3 + from[i] + salt`. Launches do not commute, so the result shows their
/// order.
#[derive(DeviceCopy)]
#[repr(C)]
pub struct Mix<'a> {
    pub from: Option<Global<'a, u32>>,
    pub to: GlobalMut<'a, u32>,
    pub salt: u32,
}

const SOURCE: &str = "DEVCOPY_KERNEL(test) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    uint source = i < f->from.len ? f->from.ptr[i] : 0;
    if (i < f->to.len) f->to.ptr[i] = f->to.ptr[i] * 3 + source + f->salt;
}";

pub fn mix_on_host(from: &[u32], to: &mut [u32], salt: u32) {
    for (index, to) in to.iter_mut().enumerate() {
        *to = to
            .wrapping_mul(3)
            .wrapping_add(*from.get(index).unwrap_or(&0))
            .wrapping_add(salt);
    }
}

pub struct Mixer(pub Kernel<Mix<'static>>);

impl Mixer {
    pub fn new(context: &Context) -> Result<Self> {
        Self::with(context, Options::new())
    }

    /// The small group keeps a simulator quick.
    pub fn with(context: &Context, options: Options) -> Result<Self> {
        load(context, SOURCE, &options.group(8)).map(Self)
    }

    pub fn mix<'q>(
        &self,
        queue: &'q Queue,
        from: Global<u32>,
        to: GlobalMut<u32>,
    ) -> Result<Queued<'q>> {
        self.0.launch(
            queue,
            to.len(),
            Mix {
                from: Some(from),
                to,
                salt: 0,
            },
        )
    }

    pub fn salt<'q>(&self, queue: &'q Queue, to: GlobalMut<u32>, salt: u32) -> Result<Queued<'q>> {
        self.0.launch(
            queue,
            to.len(),
            Mix {
                from: None,
                to,
                salt,
            },
        )
    }
}
