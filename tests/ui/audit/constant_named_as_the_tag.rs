// As a pattern it would match no variant, and every value would be written as the last.
#[allow(non_upper_case_globals)]
const __tag: i128 = 9;

#[derive(devcopy::DeviceCopy)]
#[repr(u8)]
enum Either {
    Small(u8),
    Large(u64),
}

fn main() {}
