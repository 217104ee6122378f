//! Sends messages from a kernel to the host, in the buffer that `reports.h` lays out.
//!
//! The kernel sends only a message's number and the bits of its values. The text and the place in
//! Rust stay on the host, so nothing that a user writes can become C, and a build from the cache on
//! disk reports the places of the program that runs.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use super::format::Text;
use crate::error::{Error, Result};
use crate::layout::Scalar;
use crate::runtime::ReadReports;
use crate::trace::recorder;

/// The words of a slot that precede the values: the message's number and the work-item's position.
const HEAD_WORDS: usize = 4;

/// The words for all the lines of one launch.
const LINE_WORDS: usize = 1 << 17;

/// What the host does with a message.
#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    Print,
    /// The launch fails, and blames this place.
    Fail(&'static Location<'static>),
}

/// One place in a kernel that sends a message.
#[derive(Clone, Debug)]
pub(in crate::trace) struct Message {
    purpose: Purpose,
    text: Text,
}

/// Records the statements that send `arguments` to the host.
#[track_caller]
pub(super) fn send(purpose: Purpose, arguments: fmt::Arguments<'_>) {
    let (text, values) = Text::capture(arguments);
    recorder::with(|recorder| {
        let number = recorder.needs.messages.len();
        recorder.needs.messages.push(Message { purpose, text });
        let slot = match purpose {
            Purpose::Print => "devcopy_line_slot",
            Purpose::Fail(_) => "devcopy_failure_slot",
        };
        let at = format!("@at{number}@");
        recorder.statement(&format!("const uint {at} = {slot}({number});"), &[]);
        recorder.statement(&format!("devcopy_begin({at}, {number});"), &[]);
        for (word, value) in (HEAD_WORDS..).zip(values) {
            let bits = match value.scalar {
                Scalar::F32 => "devcopy_float_to_bits($0)",
                Scalar::F64 => "devcopy_double_to_bits($0)",
                _ => "(ulong)($0)",
            };
            recorder.statement(&format!("devcopy_put({at}, {word}, {bits});"), &[value]);
        }
    });
}

/// All the messages of a kernel, and the shape of its buffer.
#[derive(Debug)]
pub(in crate::trace) struct Messages {
    by_number: Vec<Message>,
    /// The number of axes of the kernel's ranges.
    dimensions: usize,
    slot_words: usize,
    max_lines: usize,
}

impl Messages {
    /// Returns `None` if there are no `messages`.
    pub fn new(messages: Vec<Message>, dimensions: usize) -> Option<Arc<Self>> {
        let values = messages.iter().map(|message| message.text.values());
        let slot_words = HEAD_WORDS + values.max()?;
        let prints = messages
            .iter()
            .any(|it| matches!(it.purpose, Purpose::Print));
        Some(Arc::new(Self {
            by_number: messages,
            dimensions,
            slot_words,
            max_lines: usize::from(prints) * LINE_WORDS.div_ceil(slot_words),
        }))
    }

    /// The text that must precede the kernel.
    pub fn header(&self) -> String {
        format!(
            "#define DEVCOPY_SLOT_WORDS {}u\n#define DEVCOPY_MAX_LINES {}u\n{}",
            self.slot_words,
            self.max_lines,
            include_str!("reports.h")
        )
    }

    /// The purpose and the text of the message in `slot`. Returns `None` if a kernel that broke an
    /// `unsafe` promise has overwritten the message's number.
    fn decode(&self, slot: &[u64]) -> Option<(Purpose, String)> {
        let message = self.by_number.get(slot[0] as usize)?;
        Some((message.purpose, message.text.fill(&slot[HEAD_WORDS..])))
    }
}

impl ReadReports for Messages {
    fn words(&self) -> usize {
        1 + (1 + self.max_lines) * self.slot_words
    }

    fn read(&self, kernel: &str, words: &[u64]) -> Result<()> {
        let [has_failed, line_count]: [u32; 2] = bytemuck::cast(words[0]);
        let line_count = line_count as usize;
        let (failure, lines) = words[1..].split_at(self.slot_words);

        let mut lines: Vec<_> = lines.chunks(self.slot_words).take(line_count).collect();
        // The sort is stable, so the lines of one work-item keep their order.
        lines.sort_by_key(|slot| [slot[3], slot[2], slot[1]]);
        let texts = lines.into_iter().filter_map(|slot| self.decode(slot));
        print!("{}", texts.map(|(_, text)| text + "\n").collect::<String>());
        if line_count > self.max_lines {
            let kept = self.max_lines;
            println!("kernel `{kernel}` printed more than {kept} lines, and the rest are lost");
        }

        match (has_failed != 0).then(|| self.decode(failure)).flatten() {
            Some((Purpose::Fail(location), message)) => Err(Error::Assertion {
                kernel: kernel.into(),
                location,
                work_item: failure[1..=self.dimensions].into(),
                message,
            }),
            _ => Ok(()),
        }
    }
}
