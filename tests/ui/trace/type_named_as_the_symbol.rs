// Inside the expansion, `PairSym` means the symbol that the derive defines.
use std::marker::PhantomData;

use devcopy::DeviceCopy;
use devcopy::trace::Trace;

struct PairSym;

#[derive(DeviceCopy, Trace)]
#[repr(C)]
struct Pair(u32, #[device_ignore] PhantomData<PairSym>);

fn main() {}
