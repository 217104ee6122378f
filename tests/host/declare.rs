//! The generated C declarations. The device suite shows that they build and agree with Rust.

use devcopy::__private::is_type_name;
use devcopy::Dialect::{Cuda, OpenCl};
use devcopy::vector::{self, cuda};
use devcopy::{DeviceCopy, DeviceOption, DevicePtr, DevicePtrMut, Dialect, declare};

use crate::zoo::{Command, Padded, Sign};

/// Asserts that the declaration of `T` contains each of `parts`.
#[track_caller]
fn assert_declares<T: DeviceCopy>(dialect: Dialect, parts: &[&str]) {
    let text = declare::<T>(dialect);
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Of<T> {
    x: T,
}

#[test]
fn integers_have_the_same_width_on_every_host() {
    assert_declares::<Of<u64>>(Cuda, &["unsigned long long x;"]);
    assert_declares::<Of<i64>>(Cuda, &[" long long x;"]);
    assert_declares::<Of<i8>>(Cuda, &["signed char x;"]);
    assert_declares::<Of<bool>>(OpenCl, &["uchar x;"]);
}

#[test]
fn a_vector_is_the_dialects_own_where_the_layouts_agree() {
    assert_declares::<Of<vector::Float3>>(OpenCl, &[" float3 x;"]);
    assert_declares::<Of<vector::Float3>>(Cuda, &["struct Float3 x;"]);
    assert_declares::<Of<cuda::Float3>>(OpenCl, &["struct CudaFloat3 x;"]);
    assert_declares::<Of<cuda::Float3>>(Cuda, &[" float3 x;"]);
    assert_declares::<Of<vector::Ulong2>>(Cuda, &[" ulonglong2 x;"]);
    assert_declares::<Of<vector::Double4>>(Cuda, &["struct Double4 x;"]);
}

#[test]
fn pointers_keep_their_target_and_constness() {
    assert_declares::<Of<DevicePtr<f32>>>(OpenCl, &["__global const float *x;"]);
    assert_declares::<Of<DevicePtrMut<Padded>>>(
        Cuda,
        &[" struct Padded *x;", "struct alignas(4) Padded {"],
    );
    assert_declares::<Of<DevicePtrMut<()>>>(Cuda, &[" void *x;"]);
}

#[test]
fn enums_get_constants() {
    assert_declares::<Sign>(
        OpenCl,
        &["typedef char Sign;", "Sign_Minus = -1,", "Sign_Plus = 1,"],
    );
    assert_declares::<Command>(
        OpenCl,
        &[
            "ushort tag;",
            "Command_Jump = 257,",
            "(Command, Jump._1, 16, 8)",
        ],
    );
    let two_instantiations = declare::<(DeviceOption<u8>, DeviceOption<f32>)>(Cuda);
    assert_eq!(
        two_instantiations.matches("DeviceOption_Some = 1").count(),
        1
    );
}

#[test]
fn names_that_c_cannot_take_are_changed() {
    mod other {
        #[derive(devcopy::DeviceCopy)]
        #[repr(C)]
        pub struct Params(pub u8);
    }

    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Params {
        local: other::Params,
        class: u8,
        class_: u16,
        r#type: Of<[f32; 3]>,
    }

    let parts = [
        "struct Params_2 local_;",
        "uchar class_2;",
        "ushort class_;",
        "struct Of_f32_3 type;",
        "uchar _0;",
    ];
    assert_declares::<Params>(OpenCl, &parts);
}

#[test]
fn stated_c_names_are_used_where_they_can_be_declared() {
    #[derive(DeviceCopy)]
    #[device_copy(c_name = "struct ray_t")]
    #[repr(C)]
    struct Ray(#[device_copy(c_name = "tMax")] f32, Hit);

    #[derive(DeviceCopy)]
    #[device_copy(c_name = "geo::Hit<float, 3>")]
    #[repr(C, u8)]
    #[expect(dead_code, reason = "it is only declared")]
    enum Hit {
        #[device_copy(c_name = "sphere")]
        Sphere(#[device_copy(c_name = "r")] f32),
    }

    assert_declares::<Ray>(Cuda, &["} ray_t;", "float tMax;", "(Hit, sphere.r, 4, 4)"]);
}

#[test]
fn a_c_name_cannot_carry_other_code() {
    for name in [
        "a",
        "_A9",
        "struct a",
        "union u",
        "::ns::Foo<unsigned int, -3>::Bar",
        "A<B<const char *>>",
    ] {
        assert!(is_type_name(name), "{name}");
    }
    for text in [
        "", "9a", "a b", "a;", "a\n", "a/*", "a<", "a<b>>", "a<b>c", "a<(1)>", "a::", "a:b",
        "struct ", "ä",
    ] {
        assert!(!is_type_name(text), "{text}");
    }
}

#[test]
fn the_text_does_not_grow_with_an_array() {
    let short = declare::<Of<[Padded; 1]>>(Cuda);
    let long = declare::<Of<[Padded; 1_000_000]>>(Cuda);
    assert_eq!(short.lines().count(), long.lines().count());
    assert!(long.len() < short.len() + 200);
}
