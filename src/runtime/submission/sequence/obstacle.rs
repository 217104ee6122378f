//! The reasons why a run cannot be replayed. Each completes the sentence "The last run ...".

pub(crate) type Obstacle = &'static str;

pub(crate) const FAILED: Obstacle = "ended in an error or a panic";
pub(crate) const SENT_EARLY: Obstacle =
    "was sent early, for a wait, an event or another use of its memory or its queue";
pub(crate) const TOO_LARGE: Obstacle =
    "was sent early, as it held too many commands or too much memory";
pub(crate) const UNSAFE_LAUNCH: Obstacle =
    "held an `unsafe` launch, whose promise covers only that one time";
pub(crate) const BARE_POINTER: Obstacle =
    "held a launch with a `DevicePtr`, whose memory a recording cannot keep";
pub(crate) const HOST_TRANSFER: Obstacle = "held a transfer to or from the host";
pub(crate) const HOST_WRITE: Obstacle = "used memory that the host made or wrote during that run";
pub(crate) const LENT: Obstacle = "used a queue or a slice that was lent";
pub(crate) const RESIDENT: Obstacle = "launched a resident functor, which may have changed since";
pub(crate) const REPLAY: Obstacle = "held a replay of another recording";
pub(crate) const NESTED: Obstacle = "was part of another recording's run";
pub(crate) const TIMED: Obstacle = "was on a timed queue, which sends each command at once";
pub(crate) const PRINTS_WHEN_ADOPTED: Obstacle =
    "held a launch that may print, which an adopted queue sends at once";
