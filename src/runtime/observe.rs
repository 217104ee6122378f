//! Reports loads, launches and waits to `tracing`. Without that feature, it compiles to nothing.
//!
//! A subscriber is the user's code: it may panic, block, or call this crate. So it is called only
//! where the user's own code could run, which is at the start and the end of a public operation.
//!
//! - [`span!`] begins an [`Operation`]. The caller holds no lock, and has begun nothing that a
//!   panic could leave half done.
//! - [`note!`] may be used anywhere, also under a lock. It only stores an event, which the thread's
//!   outermost operation reports when it ends. Outside any operation, a note is dropped.
//! - An operation inside another reports nothing itself. So code that takes a lock, and then calls
//!   what might begin an operation, first begins a [silent](Operation::silent) one.

pub(crate) use implementation::{Operation, Stopwatch, is_tracing, note, shown, span};

/// Opens the span of an operation that blocks the host. `on` says what the operation is.
#[inline]
pub(crate) fn wait(on: &'static str) -> Operation {
    span!(TRACE, "wait", on = on)
}

/// Runs `call`, which blocks until a device has finished some work, and notes how long that took.
#[inline]
pub(crate) fn blocked<R>(call: impl FnOnce() -> R) -> R {
    let stopwatch = Stopwatch::start();
    let result = call();
    note!(TRACE, "blocked", seconds = stopwatch.seconds());
    result
}

#[cfg(feature = "tracing")]
pub(crate) mod implementation {
    use std::cell::RefCell;
    use std::thread;
    use std::time::Instant;

    pub(crate) use tracing::field::display as shown;
    use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
    use tracing::span::EnteredSpan;
    use tracing::{Level, Span};

    /// Reports one event.
    type Note = Box<dyn FnOnce()>;

    thread_local! {
        /// The events that wait for the outermost operation to end. `None` outside any operation.
        static NOTES: RefCell<Option<Vec<Note>>> = const { RefCell::new(None) };
    }

    /// Opens an [`Operation`] with a span. The fields are evaluated only if the level is enabled.
    macro_rules! span {
        ($level:ident, $name:literal $(, $field:ident = $value:expr)* $(,)?) => {
            if $crate::runtime::observe::implementation::is_enabled(tracing::Level::$level) {
                $crate::runtime::observe::Operation::enter(|| tracing::span!(
                    target: "devcopy", tracing::Level::$level, $name $(, $field = $value)*
                ))
            } else {
                $crate::runtime::observe::Operation::NONE
            }
        };
    }

    /// Stores an event for the end of the outermost operation. The fields must own their values.
    macro_rules! note {
        ($level:ident, $name:literal $(, $field:ident = $value:expr)* $(,)?) => {
            if $crate::runtime::observe::implementation::is_noted(tracing::Level::$level) {
                $(let $field = $value;)*
                $crate::runtime::observe::implementation::store(Box::new(move || tracing::event!(
                    name: $name, target: "devcopy", tracing::Level::$level, { $($field),* }, $name
                )));
            }
        };
    }

    pub(crate) use {note, span};

    /// Whether any subscriber may want `level`. This is one load, and calls no subscriber.
    #[inline(always)]
    pub(crate) fn is_enabled(level: Level) -> bool {
        level <= STATIC_MAX_LEVEL && level <= LevelFilter::current()
    }

    /// Whether a note of this `level` would be kept.
    #[inline(always)]
    pub(crate) fn is_noted(level: Level) -> bool {
        is_enabled(level) && with_notes(|notes| notes.is_some()) == Some(true)
    }

    /// Whether notes of the level `TRACE` are kept, for a caller that would make many.
    #[inline(always)]
    pub(crate) fn is_tracing() -> bool {
        is_noted(Level::TRACE)
    }

    pub(crate) fn store(note: Note) {
        with_notes(|notes| notes.as_mut().map(|notes| notes.push(note)));
    }

    /// Returns `None` while the thread is ending, when nothing is reported any more.
    fn with_notes<R>(work: impl FnOnce(&mut Option<Vec<Note>>) -> R) -> Option<R> {
        NOTES.try_with(|notes| work(&mut notes.borrow_mut())).ok()
    }

    /// Whether an operation that begins now is the outermost, and may call a subscriber. A
    /// subscriber's panic during another panic would end the process.
    fn may_report() -> bool {
        !thread::panicking() && with_notes(|notes| notes.is_none()) == Some(true)
    }

    /// An operation that is being reported. Dropping it reports the notes, and ends the span.
    #[must_use]
    pub(crate) struct Operation(Option<Box<Outermost>>);

    struct Outermost {
        collects_notes: bool,
        _span: EnteredSpan,
    }

    impl Operation {
        pub const NONE: Self = Self(None);

        #[cold]
        #[inline(never)]
        pub fn enter(span: impl FnOnce() -> Span) -> Self {
            // The level may be enabled only for other crates. Then this allocates nothing.
            let span = may_report().then(span).filter(|span| !span.is_disabled());
            span.map_or(Self::NONE, Self::begin)
        }

        fn begin(span: Span) -> Self {
            let _span = span.entered();
            with_notes(|notes| *notes = Some(Vec::new()));
            Self(Some(Box::new(Outermost {
                collects_notes: true,
                _span,
            })))
        }

        /// An operation without a span, which calls no subscriber before it ends. It does not
        /// depend on the level, which another thread may raise at any time.
        pub fn silent() -> Self {
            may_report()
                .then(Span::none)
                .map_or(Self::NONE, Self::begin)
        }

        /// Keeps the span, but lets the calls in the user's closure open spans of their own.
        pub fn around_user_code(mut self) -> Self {
            if let Some(outermost) = &mut self.0 {
                outermost.report_notes();
            }
            self
        }
    }

    impl Outermost {
        fn report_notes(&mut self) {
            if std::mem::take(&mut self.collects_notes)
                && let Some(notes) = with_notes(Option::take).flatten()
                && !thread::panicking()
            {
                notes.into_iter().for_each(|report| report());
            }
        }
    }

    impl Drop for Outermost {
        #[cold]
        #[inline(never)]
        fn drop(&mut self) {
            self.report_notes();
        }
    }

    /// Times work that cannot have a span, because it may run under a lock.
    pub(crate) struct Stopwatch(Option<Instant>);

    impl Stopwatch {
        #[inline]
        pub fn start() -> Self {
            Self(is_noted(Level::DEBUG).then(Instant::now))
        }

        /// `None` if nobody was listening at the start.
        pub fn seconds(&self) -> Option<f64> {
            self.0.map(|start| start.elapsed().as_secs_f64())
        }
    }
}

/// The same items, which do nothing. The macros still check the types of their fields.
#[cfg(not(feature = "tracing"))]
mod implementation {
    macro_rules! span {
        ($($arguments:tt)*) => {{
            $crate::runtime::observe::note!($($arguments)*);
            $crate::runtime::observe::Operation::silent()
        }};
    }

    macro_rules! note {
        ($level:ident, $name:literal $(, $field:ident = $value:expr)* $(,)?) => {
            if false {
                $(let _ = &$value;)*
            }
        };
    }

    pub(crate) use {note, span};

    #[inline(always)]
    pub(crate) fn is_tracing() -> bool {
        false
    }

    pub(crate) fn shown<T>(value: T) -> T {
        value
    }

    #[must_use]
    pub(crate) struct Operation;

    impl Operation {
        #[inline(always)]
        pub fn silent() -> Self {
            Self
        }

        #[inline(always)]
        pub fn around_user_code(self) -> Self {
            self
        }
    }

    pub(crate) struct Stopwatch;

    impl Stopwatch {
        #[inline(always)]
        pub fn start() -> Self {
            Self
        }

        pub fn seconds(&self) -> Option<f64> {
            None
        }
    }
}
