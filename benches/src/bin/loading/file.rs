//! A file in the manner of an image editor's: many short filters around a header of helpers.

use devcopy::{DeviceCopy, Dialect, Global, GlobalMut};

pub const KERNELS: usize = 96;

pub const HEADER_NAME: &str = "colour.h";

pub const HEADER: &str = "
typedef struct { float r, g, b; } rgb_t;
typedef struct { float matrix[9]; unsigned char is_linear; float gamma; rgb_t white; } profile_t;

FN float decode(float v, float gamma) {
    return v <= 0.04045f ? v / 12.92f : pow((v + 0.055f) / 1.055f, gamma);
}
FN float soften(float v, float knee) {
    return v < knee ? v : knee + log(1.0f + v - knee) * cos(v * 0.1f);
}
FN float blur(GLOBAL const float *in, int i, int count, int radius, float sigma) {
    float sum = 0.0f, weights = 0.0f;
    for (int j = max(i - radius, 0); j < min(i + radius + 1, count); j++) {
        float weight = exp(-(float)((j - i) * (j - i)) / (2.0f * sigma * sigma));
        sum += weight * in[j];
        weights += weight;
    }
    return sum / weights;
}
";

#[derive(DeviceCopy)]
#[repr(C)]
pub struct Rgb {
    r: f32,
    g: f32,
    b: f32,
}

#[derive(DeviceCopy)]
#[repr(C)]
pub struct Profile {
    matrix: [f32; 9],
    is_linear: u8,
    gamma: f32,
    white: Rgb,
}

pub type Filter<'a> = (Global<'a, f32>, GlobalMut<'a, f32>, i32, f32);
pub type Tint<'a> = (GlobalMut<'a, Rgb>, i32, f32);
pub type Convert<'a> = (GlobalMut<'a, Rgb>, Global<'a, Profile>, i32);

/// Which signature a kernel has.
#[derive(Clone, Copy)]
pub enum Kind {
    Filter,
    Tint,
    Convert,
}

/// The name and the kind of each kernel. One in eight takes a struct, and one in eight two.
pub fn kernels() -> impl Iterator<Item = (String, Kind)> {
    first_kernels(KERNELS)
}

/// Like [`kernels`], for a file of `count` kernels.
pub fn first_kernels(count: usize) -> impl Iterator<Item = (String, Kind)> {
    (0..count).map(|index| match index % 8 {
        6 => (format!("tint{index}"), Kind::Tint),
        7 => (format!("convert{index}"), Kind::Convert),
        _ => (format!("filter{index}"), Kind::Filter),
    })
}

/// The file that has these `kernels`.
pub fn source(dialect: Dialect, kernels: impl Iterator<Item = (String, Kind)>) -> String {
    let [kernel, global, function, id] = match dialect {
        Dialect::OpenCl => ["kernel", "global", "static inline", "get_global_id(0)"],
        Dialect::Cuda => [
            "extern \"C\" __global__",
            "",
            "__device__ inline",
            "blockIdx.x * blockDim.x + threadIdx.x",
        ],
    };
    let mut text = format!("#define GLOBAL {global}\n#define FN {function}\n");
    text += &format!("#include \"{HEADER_NAME}\"\n");
    for (n, (name, kind)) in kernels.enumerate() {
        let (parameters, body) = match kind {
            Kind::Filter => (
                format!("{global} const float *in, {global} float *out, int count, float amount"),
                format!(
                    "float low = blur(in, i, count, {n} % 5 + 1, amount);
                     out[i] = soften(decode(low + (in[i] - low) * amount, 2.{n}f), 0.{n}f);"
                ),
            ),
            Kind::Tint => (
                format!("{global} rgb_t *pixels, int count, float hue"),
                format!(
                    "pixels[i].r = soften(pixels[i].r * cos(hue), 0.{n}f);
                     pixels[i].b = soften(pixels[i].b * sin(hue), 0.{n}f);"
                ),
            ),
            Kind::Convert => (
                format!("{global} rgb_t *pixels, {global} const profile_t *to, int count"),
                format!(
                    "rgb_t p = pixels[i];
                     float y = to->matrix[3] * p.r + to->matrix[4] * p.g + to->matrix[5] * p.b;
                     pixels[i].g = (to->is_linear ? y : decode(y, to->gamma)) * 1.{n}f;"
                ),
            ),
        };
        text += &format!(
            "{kernel} void {name}({parameters}) {{
                 int i = {id};
                 if (i >= count) return;
                 {body}
             }}\n"
        );
    }
    text
}
