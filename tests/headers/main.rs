//! Exported files and fingerprints are a stored format, so the values here must never change.

use devcopy::vector::Float3;
use devcopy::{
    Assertions, DeviceCopy, DeviceOption, DevicePtr, DevicePtrMut, Dialect, Header, Stale,
};

#[derive(DeviceCopy)]
#[repr(C)]
struct Ramp {
    start: f32,
    steps: u8,
}

#[derive(DeviceCopy, Clone, Copy)]
#[repr(C)]
union Bits {
    real: f32,
    bytes: [u8; 4],
}

#[derive(DeviceCopy)]
#[repr(C)]
struct Node<'a> {
    next: DevicePtr<'a, Node<'a>>,
    at: Float3,
    weight: DeviceOption<i16>,
    bits: Bits,
    #[device_ignore]
    cache: u32,
}

type Fill<'a> = (DevicePtrMut<'a, f32>, Ramp);

fn header() -> Header {
    Header::new(Dialect::Cuda)
        .declare::<Node>()
        .kernel::<Fill>("fill")
}

fn assertions() -> Assertions {
    Assertions::new(Dialect::OpenCl)
        .structure::<Ramp>("struct ramp")
        .kernel::<Fill>("fill")
}

/// The fingerprint that a file states for `T`.
fn fingerprint<T: DeviceCopy>() -> String {
    let text = Assertions::new(Dialect::Cuda)
        .structure::<T>("T")
        .to_string();
    text.lines()
        .find_map(|line| line.strip_prefix("// type T = "))
        .unwrap()
        .into()
}

/// The hash that docs/formats.md calls `h`: 64-bit FNV-1a, in hexadecimal.
fn h(text: impl AsRef<str>) -> String {
    const OFFSET_BASIS: u64 = 14_695_981_039_346_656_037;
    const PRIME: u64 = 1_099_511_628_211;
    let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    format!("{:016x}", text.as_ref().bytes().fold(OFFSET_BASIS, mix))
}

#[test]
fn fingerprints_are_as_the_manual_defines_them() {
    let real = h("4 4 f32");
    let byte = h("1 1 u8");
    let ramp = h(format!("8 4 struct start 0 {real} steps 4 {byte}"));
    assert_eq!(fingerprint::<Ramp>(), h(&ramp));

    let next = h("8 8 const 0");
    let weight = h(format!(
        "4 2 enum u8 | None 0 | Some 1 0 2 {}",
        h("2 2 i16")
    ));
    let bits = h(format!(
        "4 4 union real 0 {real} bytes 0 {}",
        h(format!("4 1 array 4 {byte}"))
    ));
    let at = h("16 16 vector f32 3");
    let cache = h("4 4 ignored");
    let node = format!(
        "48 16 struct next 0 {next} at 16 {at} weight 32 {weight} bits 36 {bits} _ 40 {cache}"
    );
    assert_eq!(fingerprint::<Node>(), h(format!("{0} {0}", h(node))));

    let marker = format!(
        "void devcopy1_{}_fill(",
        h(h(format!("kernel 0 mut {real} 1 value {ramp}")))
    );
    assert!(header().to_string().contains(&marker));
    assert!(assertions().to_string().contains(&marker));
}

#[test]
fn files_of_version_1_stay_current() {
    assert_eq!(header().verify(include_str!("header-1.cuh")), Ok(()));
    assert_eq!(assertions().verify(include_str!("assertions-1.cl")), Ok(()));
}

#[test]
fn fingerprints_follow_structure_and_not_names() {
    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct Metres(f32);
    #[derive(DeviceCopy)]
    #[device_copy(c_name = "other")]
    #[repr(C)]
    struct Same<A, B> {
        #[device_copy(c_name = "from")]
        start: A,
        steps: B,
    }
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Swapped {
        steps: f32,
        start: u8,
    }
    assert_eq!(fingerprint::<Same<Metres, u8>>(), fingerprint::<Ramp>());
    let renamed = Assertions::new(Dialect::Cuda).structure::<Same<f32, u8>>("T");
    let stale = renamed.verify(
        &Assertions::new(Dialect::Cuda)
            .structure::<Ramp>("T")
            .to_string(),
    );
    assert_eq!(
        stale,
        Err(Stale::Changed(vec!["`member Same.start`".into()]))
    );
    for other in [
        fingerprint::<Same<i32, u8>>(),
        fingerprint::<Same<f32, i8>>(),
        fingerprint::<Swapped>(),
    ] {
        assert_ne!(other, fingerprint::<Ramp>());
    }
}

#[test]
fn types_that_all_point_to_each_other_have_a_fingerprint() {
    /// Defines a struct for each name, which points to all of the structs in the brackets.
    macro_rules! clique {
        (@ $a:lifetime [$($name:ident)*]) => { ($(DevicePtr<$a, $name<$a>>,)*) };
        ($all:tt $($name:ident)*) => {$(
            #[derive(DeviceCopy)]
            #[repr(C)]
            struct $name<'a>(clique!(@ 'a $all), [u8; stringify!($name).len()]);
        )*};
    }
    clique!([A B C D E F G H I J K Last] A B C D E F G H I J K Last);
    assert_ne!(fingerprint::<A>(), fingerprint::<Last>());
}

#[test]
fn headers_that_differ_only_in_type_names_are_told_apart() {
    #[derive(DeviceCopy)]
    #[repr(transparent)]
    struct Metres(f32);
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Grid<T>(T);
    let header = Header::new(Dialect::Cuda).declare::<Metres>();
    let plain = header.clone().declare::<Grid<f32>>();
    let wrapped = header.declare::<Grid<Metres>>();
    let changed = vec!["`type Grid_Metres`".into(), "`type Grid_f32`".into()];
    assert_eq!(
        plain.verify(&wrapped.to_string()),
        Err(Stale::Changed(changed))
    );
    let include_guard = |header: Header| {
        header
            .to_string()
            .lines()
            .find(|line| line.starts_with('#'))
            .map(String::from)
    };
    assert_ne!(include_guard(plain), include_guard(wrapped));
}

#[test]
#[expect(non_snake_case, reason = "the field has the name of a C macro")]
fn a_name_that_is_made_unique_does_not_collide_with_a_macro() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Angles {
        M_PI: f32,
        #[device_copy(c_name = "M_PI")]
        again: f32,
    }
    assert!(
        devcopy::declare::<Angles>(Dialect::OpenCl).contains("float M_PI_;\n    float M_PI_2_;")
    );
}

#[test]
fn a_stale_file_says_what_changed() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Ramp {
        start: f32,
        steps: u16,
    }
    let stored = header().to_string();
    let changed = Header::new(Dialect::Cuda)
        .declare::<Node>()
        .kernel::<(DevicePtrMut<f32>, Ramp)>("fill");
    let message = changed.verify(&stored).unwrap_err().to_string();
    assert_eq!(
        message,
        "the file is out of date for `kernel fill`, `type Ramp`; write it again"
    );
    let other_dialect = Header::new(Dialect::OpenCl)
        .declare::<Node>()
        .kernel::<Fill>("fill");
    assert!(matches!(
        other_dialect.verify(&stored),
        Err(Stale::Changed(_))
    ));
}

#[test]
fn an_edited_newer_or_foreign_file_is_refused() {
    let stored = header().to_string();
    let edited = stored.replace("float start", "int start");
    assert_eq!(header().verify(&edited), Err(Stale::Edited));
    let truncated = &stored[..stored.len() / 2];
    assert_eq!(header().verify(truncated), Err(Stale::Edited));
    let newer = stored.replacen("devcopy 1", "devcopy 2", 1);
    assert_eq!(header().verify(&newer), Err(Stale::Newer(2)));
    assert_eq!(header().verify(""), Err(Stale::Foreign));
}

#[test]
fn a_byte_order_mark_and_line_endings_are_not_edits() {
    let with_crlf = header().to_string().replace('\n', "\r\n");
    let resaved = format!("\u{feff}{}", with_crlf.trim_end());
    assert_eq!(header().verify(&resaved), Ok(()));
}

#[test]
fn a_bad_name_stops_the_build_and_stays_on_its_line() {
    let header = Header::new(Dialect::Cuda).kernel::<Fill>("a\nb");
    assert!(
        header
            .to_string()
            .contains("#error \"a\\nb\" cannot name a kernel\n")
    );
    assert_eq!(header.verify(&header.to_string()), Ok(()));
    assert!(
        Assertions::new(Dialect::Cuda)
            .kernel::<Fill>("ns::fill")
            .to_string()
            .contains("use `mangled_kernel`")
    );
}

#[test]
fn the_layout_table_lists_the_parts_of_structs_and_enums() {
    #[derive(DeviceCopy)]
    #[repr(C)]
    struct Outer {
        ramps: [Ramp; 2],
        weight: DeviceOption<i16>,
    }
    let table = "\
Outer                  offset  size  type
ramps                       0    16  [Ramp; 2]
ramps[0].start              0     4  f32
ramps[0].steps              4     1  u8
ramps[0].(padding)          5     3
weight                     16     4  DeviceOption<i16>
weight.(tag)               16     1  u8
weight.None.(padding)      17     3
weight.Some.(padding)      17     1
weight.Some.0              18     2  i16
(size)                           20
(alignment)                       4
";
    assert_eq!(devcopy::layout_table::<Outer>(), table);
}
