//! A kernel sees no more of a struct than the code around it does.

mod library {
    #[derive(devcopy::DeviceCopy, devcopy::trace::Trace)]
    #[repr(C)]
    pub struct Span {
        pub start: u32,
        len: u32,
    }
}

fn main() {
    devcopy::trace::Traced::<devcopy::GlobalMut<library::Span>>::new(|spans| {
        spans.iter_mut().for_each(|mut span| span.len += 1);
    })
    .unwrap();
}
