//! Cell lists: the space is cut into cells no smaller than the cutoff, so that a particle feels
//! only the particles in the 27 cells around it.

use devcopy::Order::RowMajor;
use devcopy::{
    Buffer, Context, DeviceCopy, Error, Global, GlobalMut, GlobalNd, GlobalNdMut, NdBuffer, Result,
};
use glam::Vec3A;

use super::framework::{Body, Executor};
use super::integrator::Field;
use super::law::Law;
use super::space::Space;

pub struct CellList {
    space: Space,
    cutoff: f32,
    /// A copy of the position of each particle in each cell. There are 3 to 1,024 cells along each
    /// of the first three axes, and the last axis is the slot.
    slots: NdBuffer<Vec3A, 4>,
    counts: NdBuffer<u32, 3>,
    /// How often a particle has found its cell full.
    overflows: Buffer<u32>,
}

/// Puts each particle into its cell. Only a [`CellList`] makes one.
#[derive(DeviceCopy)]
#[device_copy(code = "
#include <devcopy/math.h>

DEVCOPY_FN void Self::run(DEVCOPY_ARG const Self *self, ulong index) {
    if (index >= self->positions.len) return;
    float3 position = self->positions.ptr[index];
    int3 cells = make_int3(self->slots.extents[0], self->slots.extents[1], self->slots.extents[2]);
    int3 cell = self->space.cell(position, cells);
    uint slot = atomic_inc(&DEVCOPY_AT3(self->counts, cell.x, cell.y, cell.z));
    if (slot < self->slots.extents[3]) {
        DEVCOPY_AT4(self->slots, cell.x, cell.y, cell.z, slot) = position;
    } else {
        atomic_inc(self->overflows.ptr);
    }
}")]
#[repr(C)]
struct Bin<'a> {
    positions: Global<'a, Vec3A>,
    slots: GlobalNdMut<'a, Vec3A, 4>,
    counts: GlobalNdMut<'a, u32, 3>,
    overflows: GlobalMut<'a, u32>,
    space: Space,
}

// SAFETY: both arrays have every cell that `Space::cell` can give, and there is one counter of
// overflows. The atomic count gives each of fewer than 2³² particles a slot of its own.
unsafe impl Body for Bin<'_> {}

/// The sum of the law `L` over the neighbours of a position. Only a [`CellList`] makes one.
#[derive(DeviceCopy)]
#[device_copy(code = "
#include <devcopy/math.h>

DEVCOPY_FN float4 Self::at(DEVCOPY_ARG const Self *self, float3 position) {
    int3 cells = make_int3(self->slots.extents[0], self->slots.extents[1], self->slots.extents[2]);
    int3 home = self->space.cell(position, cells);
    float3 force = make_float3(0.0f);
    float energy = 0.0f;
    for (int near = 0; near < 27; near++) {
        int3 beside = home + make_int3(near / 9, near / 3 % 3, near % 3) - 1;
        /* Past a face, the neighbour is an image of the cell at the opposite face. */
        int3 image = max(beside - cells + 1, 0) + min(beside, 0);
        uint3 cell = convert_uint3(beside - image * cells);
        float3 shifted = position - convert_float3(image) * load3(self->space.size);
        uint count = DEVCOPY_AT3(self->counts, cell.x, cell.y, cell.z);
        count = min(count, (uint)self->slots.extents[3]);
        /* The slots of one cell follow each other. */
        DEVCOPY_GLOBAL const Vec3A *others = &DEVCOPY_AT4(self->slots, cell.x, cell.y, cell.z, 0);
        for (uint slot = 0; slot < count; slot++) {
            float3 apart = shifted - others[slot];
            float square = dot(apart, apart);
            if (square > 0.0f && square < self->cutoff_squared) {
                float2 pair = self->law.pair(square);
                force += pair.x * apart;
                energy += pair.y;
            }
        }
    }
    return make_float4(force, 0.5f * energy);
}")]
#[repr(C)]
pub struct Neighbours<'a, L> {
    slots: GlobalNd<'a, Vec3A, 4>,
    counts: GlobalNd<'a, u32, 3>,
    space: Space,
    cutoff_squared: f32,
    law: L,
}

// SAFETY: `at` only reads, from cells that exist and from no more slots than a cell has. The impl
// of `Law` vouches for `pair`.
unsafe impl<L: Law> Field for Neighbours<'_, L> {}

impl CellList {
    /// Empty cells for `particles` that are spread about evenly.
    pub fn new(context: &Context, space: Space, cutoff: f32, particles: usize) -> Result<Self> {
        let cells = space.size.to_array().map(|size| (size / cutoff) as usize);
        if cells.iter().any(|count| !(3..=1024).contains(count)) {
            let message = format!("the space is {cells:?} cutoffs wide, and must be 3 to 1,024");
            return Err(Error::Invalid(message));
        }
        let [x, y, z] = cells;
        let capacity = 2 * particles / (x * y * z) + 8;
        Ok(Self {
            space,
            cutoff,
            slots: context.nd_buffer([x, y, z, capacity], RowMajor)?,
            counts: context.nd_buffer(cells, RowMajor)?,
            overflows: context.buffer(1)?,
        })
    }

    /// The number of cells along each axis, and the number of slots in each cell.
    pub fn extents(&self) -> [usize; 4] {
        self.slots.extents()
    }

    /// Sorts `positions` into the cells, and returns the field that they cause under `law`.
    pub fn field<L: Law>(
        &mut self,
        executor: &Executor,
        positions: Global<'_, Vec3A>,
        law: L,
    ) -> Result<Neighbours<'_, L>> {
        assert!(law.cutoff() <= self.cutoff, "the cells are too small");
        assert!(u32::try_from(positions.len()).is_ok());
        executor.queue.fill(self.counts.flat_mut(), &0)?;
        let bin = Bin {
            positions,
            slots: self.slots.view_mut(),
            counts: self.counts.view_mut(),
            overflows: self.overflows.view_mut(),
            space: self.space,
        };
        executor.parallel_for(positions.len(), bin)?;
        Ok(Neighbours {
            slots: self.slots.view(),
            counts: self.counts.view(),
            space: self.space,
            cutoff_squared: law.cutoff().powi(2),
            law,
        })
    }

    /// Fails if a particle has ever been left out, because its cell was full.
    pub fn check(&self) -> Result<()> {
        match self.overflows.to_vec()?[0] {
            0 => Ok(()),
            count => Err(Error::Invalid(format!("{count} particles found no slot"))),
        }
    }
}
