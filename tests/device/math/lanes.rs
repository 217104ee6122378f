//! Evaluates the expressions of `cases.rs` on the device, for one to four lanes.

use std::array::from_fn;

use bytemuck::Pod;
use devcopy::vector::{
    Double2, Double3, Double4, Float2, Float3, Float4, Int2, Int3, Int4, Uint2, Uint3, Uint4,
};
use devcopy::{Buffer, Context, DeviceCopy, GlobalMut, Options};

use super::cases::{Case, Lane};
use crate::harness::{Outcome, load, require_doubles};

tests![vectors_of_32_bits_match_rust, vectors_of_doubles_match_rust];

/// The elements that belong to one work-item: three operands, and room for each case's result.
const ROW: usize = 100;

/// The rows of one element type `T`, for each number of lanes.
struct Tables<T, V2, V3, V4>(Buffer<T>, Buffer<V2>, Buffer<V3>, Buffer<V4>);

type Views<'a, T, V2, V3, V4> = (
    GlobalMut<'a, T>,
    GlobalMut<'a, V2>,
    GlobalMut<'a, V3>,
    GlobalMut<'a, V4>,
);

/// What a buffer's elements must be.
trait Element: DeviceCopy + devcopy::Unpack + Pod + Send + Sync {}
impl<V: DeviceCopy + devcopy::Unpack + Pod + Send + Sync> Element for V {}

impl<T: Lane + Element, V2: Element, V3: Element, V4: Element> Tables<T, V2, V3, V4> {
    fn new(context: &Context) -> Outcome<Self> {
        Ok(Self(
            context.buffer_from(&rows::<T, T>())?,
            context.buffer_from(&rows::<T, V2>())?,
            context.buffer_from(&rows::<T, V3>())?,
            context.buffer_from(&rows::<T, V4>())?,
        ))
    }

    fn views(&mut self) -> Views<'_, T, V2, V3, V4> {
        let Self(one, two, three, four) = self;
        (
            one.view_mut(),
            two.view_mut(),
            three.view_mut(),
            four.view_mut(),
        )
    }

    fn mistakes(&self) -> Outcome<String> {
        Ok(mistakes::<T, _>(&self.0.to_vec()?, 1)
            + &mistakes::<T, _>(&self.1.to_vec()?, 2)
            + &mistakes::<T, _>(&self.2.to_vec()?, 3)
            + &mistakes::<T, _>(&self.3.to_vec()?, 4))
    }
}

fn cases<T: Lane>(width: usize) -> impl Iterator<Item = Case<T>> {
    let all = T::cases().into_iter();
    all.filter(move |case| case.widths.contains(&width))
}

/// A row for each set of operands. The results start as a pattern that no case gives.
fn rows<T: Lane + Pod, V: Pod>() -> Vec<V> {
    let row = |(_, operands): (_, [[T; 4]; 3])| -> [V; ROW] {
        from_fn(|column| {
            let bytes = operands
                .get(column)
                .map_or(&[0x5a; 32][..], bytemuck::bytes_of);
            bytemuck::pod_read_unaligned(&bytes[..size_of::<V>()])
        })
    };
    T::operands().into_iter().flat_map(row).collect()
}

/// A line for each result in `rows` that is not what Rust computes.
fn mistakes<T: Lane + Pod, V: Pod>(rows: &[V], width: usize) -> String {
    let mut lines = String::new();
    for (row, (level, operands)) in rows.chunks(ROW).zip(T::operands()) {
        let [a, b, c] = operands.each_ref().map(|lanes| &lanes[..width]);
        for (column, case) in cases::<T>(width).enumerate() {
            let actual = &bytemuck::cast_slice::<V, T>(&row[3 + column..])[..width];
            let expected = (0..width).map(|i| (case.meaning)(a, b, c, i));
            let mut pairs = actual.iter().zip(expected.clone());
            if level <= case.level && !pairs.all(|(one, other)| one.is_close_to(other)) {
                lines += &format!(
                    "{}: `{}` of {a:?}, {b:?}, {c:?} is {actual:?}, not {:?}\n",
                    T::NAME,
                    case.text,
                    Vec::from_iter(expected)
                );
            }
        }
    }
    lines
}

/// The statements that evaluate every case of `T`, on the views in the tuple `tables`.
fn statements<T: Lane>(tables: &str) -> String {
    let lane = T::NAME;
    let mut text = format!("if (global_id(0) < {}) {{\n", T::operands().len());
    for (index, suffix) in ["", "2", "3", "4"].into_iter().enumerate() {
        let element = |column| format!("{tables}._{index}.ptr[{ROW} * global_id(0) + {column}]");
        let [a, b, c] = [0, 1, 2].map(element);
        let vector = format!("{lane}{suffix}");
        let (first, fill) = match index {
            0 => ("b", String::new()),
            _ => ("b.x", format!("make_{vector}")),
        };
        let reversed = ["a.w", "a.z", "a.y", "a.x"][3 - index..].join(", ");
        text += &format!("#define a {a}\n#define c {c}\n");
        text += &format!("{{ {vector} b = {b}, v; {lane} s = {first};\n");
        for (column, case) in cases::<T>(index + 1).enumerate() {
            let expression = (case.text.replace("$V", &vector).replace("$N", suffix))
                .replace("FILL", &fill)
                .replace("ONE", &format!("({lane})1"))
                .replace("REVERSED(a)", &reversed);
            let result = element(3 + column);
            text += &format!("#define r {result}\nr = {expression};\n#undef r\n");
        }
        text += "}\n#undef a\n#undef c\n";
    }
    text + "}\n"
}

/// Runs `statements` with a work-item for each row.
fn run<F: DeviceCopy>(context: &Context, statements: &str, functor: F) -> Outcome {
    let source = format!(
        "#include <devcopy/math.h>\nDEVCOPY_KERNEL(test) {{ DEVCOPY_FUNCTOR(f);\n{statements}}}"
    );
    // A CPU's compiler would copy the kernel for each work-item of a larger group.
    let kernel = load::<F>(context, &source, &Options::new().group(1))?;
    kernel.launch(&context.queue()?, f32::operands().len(), functor)?;
    Ok(())
}

fn vectors_of_32_bits_match_rust(context: &Context) -> Outcome {
    let mut floats = Tables::<f32, Float2, Float3, Float4>::new(context)?;
    let mut ints = Tables::<i32, Int2, Int3, Int4>::new(context)?;
    let mut uints = Tables::<u32, Uint2, Uint3, Uint4>::new(context)?;
    let text =
        statements::<f32>("f->_0") + &statements::<i32>("f->_1") + &statements::<u32>("f->_2");
    run(
        context,
        &text,
        (floats.views(), ints.views(), uints.views()),
    )?;
    let mistakes = floats.mistakes()? + &ints.mistakes()? + &uints.mistakes()?;
    assert!(mistakes.is_empty(), "{mistakes}");
    Ok(())
}

fn vectors_of_doubles_match_rust(context: &Context) -> Outcome {
    require_doubles(context)?;
    let mut doubles = Tables::<f64, Double2, Double3, Double4>::new(context)?;
    run(context, &statements::<f64>("(*f)"), doubles.views())?;
    let mistakes = doubles.mistakes()?;
    assert!(mistakes.is_empty(), "{mistakes}");
    Ok(())
}
