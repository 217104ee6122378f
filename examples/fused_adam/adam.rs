//! Adam over every tensor of a model, as one launch of one functor.

use devcopy::{
    Buffer, Context, DeviceCopy, Global, GlobalMut, Kernel, Options, Queue, Range, Result,
};

/// The number of parameter tensors of torchvision's ResNet-50.
pub const TENSORS: usize = 161;

/// The number of work-items in a group.
const GROUP: usize = 256;
/// The number of weights that each work-item updates.
const PER_ITEM: usize = 4;

/// The number of weights in each tensor.
pub fn resnet50_sizes() -> Vec<usize> {
    let rows = include_str!("resnet50-tensors.csv").lines().skip(1);
    rows.filter_map(|row| row.split_once(',')?.1.parse().ok())
        .collect()
}

/// Adam's coefficients for one step.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
pub struct Rates {
    pub beta1: f32,
    pub beta2: f32,
    pub epsilon: f32,
    /// The learning rate, divided by the bias correction of the mean.
    pub step_size: f32,
    /// The reciprocal of the bias correction of the variance.
    pub variance_scale: f32,
}

impl Rates {
    pub fn at_step(step: i32) -> Self {
        let beta1 = 0.9_f32;
        let beta2 = 0.999_f32;
        let step_size = 1e-3 / (1.0 - beta1.powi(step));
        let variance_scale = 1.0 / (1.0 - beta2.powi(step));
        Self {
            beta1,
            beta2,
            epsilon: 1e-8,
            step_size,
            variance_scale,
        }
    }
}

#[derive(DeviceCopy)]
#[repr(C)]
struct TensorViews<'a> {
    weight: GlobalMut<'a, f32>,
    gradient: Global<'a, f32>,
    mean: GlobalMut<'a, f32>,
    variance: GlobalMut<'a, f32>,
}

#[derive(DeviceCopy)]
#[repr(C)]
pub struct FusedAdam<'a> {
    tensors: [TensorViews<'a>; TENSORS],
    /// For each tensor, the number of the first group that works on it.
    first_group: [u32; TENSORS],
    rates: Rates,
    #[device_ignore]
    name: String,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(fused_adam) {
    DEVCOPY_FUNCTOR(f);
    /* A binary search finds this group's tensor. */
    uint t = 0;
    for (uint step = 128; step > 0; step /= 2)
        if (t + step < TENSORS && f->first_group[t + step] <= group_id(0)) t += step;
    if (group_id(0) < f->first_group[t]) return;

    TensorViews v = f->tensors[t];
    ulong len = min(min(v.weight.len, v.gradient.len), min(v.mean.len, v.variance.len));
    ulong first = (group_id(0) - f->first_group[t]) * GROUP * PER_ITEM + local_id(0);

    /* All loads come before any store, so that they are in flight together. */
    float weight[PER_ITEM], gradient[PER_ITEM], mean[PER_ITEM], variance[PER_ITEM];
    for (int k = 0; k < PER_ITEM; k++) {
        ulong i = first + k * GROUP;
        if (i < len) {
            weight[k] = v.weight.ptr[i];
            gradient[k] = v.gradient.ptr[i];
            mean[k] = v.mean.ptr[i];
            variance[k] = v.variance.ptr[i];
        }
    }
    Rates r = f->rates;
    for (int k = 0; k < PER_ITEM; k++) {
        ulong i = first + k * GROUP;
        if (i < len) {
            float m = r.beta1 * mean[k] + (1.0f - r.beta1) * gradient[k];
            float s = r.beta2 * variance[k] + (1.0f - r.beta2) * gradient[k] * gradient[k];
            v.mean.ptr[i] = m;
            v.variance.ptr[i] = s;
            v.weight.ptr[i] =
                weight[k] - r.step_size * m / (sqrt(s * r.variance_scale) + r.epsilon);
        }
    }
}";

/// One tensor's weights and gradients, and Adam's state for them.
pub struct Tensor {
    pub weight: Buffer<f32>,
    pub gradient: Buffer<f32>,
    pub mean: Buffer<f32>,
    pub variance: Buffer<f32>,
}

impl Tensor {
    pub fn new(context: &Context, weight: &[f32], gradient: &[f32]) -> Result<Self> {
        let mean = context.buffer(weight.len())?;
        let variance = context.buffer(weight.len())?;
        Ok(Self {
            weight: context.buffer_from(weight)?,
            gradient: context.buffer_from(gradient)?,
            mean,
            variance,
        })
    }

    fn views(&mut self) -> TensorViews<'_> {
        TensorViews {
            weight: self.weight.view_mut(),
            gradient: self.gradient.view(),
            mean: self.mean.view_mut(),
            variance: self.variance.view_mut(),
        }
    }
}

pub struct Optimizer {
    pub kernel: Kernel<FusedAdam<'static>>,
    pub tensors: Vec<Tensor>,
    steps: i32,
}

impl Optimizer {
    pub fn new(context: &Context, tensors: Vec<Tensor>) -> Result<Self> {
        assert_eq!(tensors.len(), TENSORS);
        let options = Options::new()
            .group(GROUP)
            .define("GROUP", GROUP)
            .define("PER_ITEM", PER_ITEM)
            .define("TENSORS", TENSORS);
        // SAFETY: whatever `first_group` holds, two groups that pick one tensor take different
        // elements of it, and every index is checked against all four lengths.
        let kernel = unsafe { Kernel::functor_with(context, SOURCE, "fused_adam", &options) }?;
        Ok(Self {
            kernel,
            tensors,
            steps: 0,
        })
    }

    /// Queues one step of Adam for all the tensors.
    pub fn step(&mut self, queue: &Queue) -> Result<()> {
        self.steps += 1;
        let mut groups = 0;
        let first_group = std::array::from_fn(|index| {
            let first = groups;
            groups += self.tensors[index].weight.len().div_ceil(GROUP * PER_ITEM);
            first as u32
        });
        let mut tensors = self.tensors.iter_mut();
        let tensors = std::array::from_fn(|_| tensors.next().expect("`new` counted them").views());
        let name = format!("ResNet-50, step {}", self.steps);
        let functor = FusedAdam {
            tensors,
            first_group,
            rates: Rates::at_step(self.steps),
            name,
        };
        self.kernel.launch(queue, Range::groups(groups), functor)?;
        Ok(())
    }
}

/// Pseudo-random numbers in `-0.5..0.5` that are the same in every run.
pub fn noise(seed: usize, len: usize) -> Vec<f32> {
    let mut state = seed as u32;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 24) as f32 - 0.5
    };
    (0..len).map(next).collect()
}
