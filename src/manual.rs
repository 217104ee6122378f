#![doc = include_str!(concat!(env!("OUT_DIR"), "/contents.md"))]

// The pages are those of `docs/`, with the links that `build/manual.rs` has rewritten.
macro_rules! pages {
    ($($(#[$condition:meta])* $page:ident,)*) => {$(
        $(#[$condition])*
        #[doc = include_str!(concat!(env!("OUT_DIR"), "/", stringify!($page), ".md"))]
        pub mod $page {}
    )*};
}

// Every page is always shown. The samples of some pages can run only with the feature `trace`.
pages! {
    ahead_of_time,
    #[cfg(any(not(doctest), feature = "trace"))]
    algorithms,
    alternatives,
    architecture,
    cache,
    configuration,
    corpus,
    devices,
    drivers,
    existing_kernels,
    foreign_types,
    formats,
    frameworks,
    guide,
    headers,
    images,
    import,
    inspecting,
    interop,
    #[cfg(any(not(doctest), feature = "trace"))]
    kernels_in_rust,
    launches,
    limits,
    marshalling,
    math,
    memory,
    migrating,
    nd_views,
    ordering,
    performance,
    prelude,
    programs,
    recordings,
    safety,
    #[cfg(any(not(doctest), feature = "trace"))]
    traced_control,
    #[cfg(any(not(doctest), feature = "trace"))]
    traced_debugging,
    #[cfg(any(not(doctest), feature = "trace"))]
    traced_groups,
    #[cfg(any(not(doctest), feature = "trace"))]
    traced_types,
    #[cfg(any(not(doctest), feature = "trace"))]
    traced_views,
    troubleshooting,
    types,
    usm,
    variables,
    words,
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}
