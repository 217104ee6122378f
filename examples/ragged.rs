//! A list of ragged arrays, built on the host from pointers, walked by a kernel and checked.
//!
//! A `Table` lies in device memory and holds views. Whatever it reaches stays alive, and is
//! ordered, as if the launch had named it.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Result, usm};

/// A document's sentences, each a row of word lengths in an allocation of its own.
#[derive(DeviceCopy)]
#[repr(C)]
struct Document<'a> {
    sentences: Global<'a, Global<'a, u32>>,
    #[device_ignore]
    title: String,
}

#[derive(DeviceCopy)]
#[repr(C)]
struct CountLetters<'a> {
    documents: Global<'a, Document<'a>>,
    letters: GlobalMut<'a, u32>,
}

const SOURCE: &str = "
DEVCOPY_KERNEL(count_letters) {
    DEVCOPY_FUNCTOR(f);
    ulong i = global_id(0);
    if (i >= f->documents.len || i >= f->letters.len) return;
    DEVCOPY_GLOBAL const Document *document = &f->documents.ptr[i];
    uint sum = 0;
    for (ulong row = 0; row < document->sentences.len; row++) {
        for (ulong word = 0; word < document->sentences.ptr[row].len; word++) {
            sum += document->sentences.ptr[row].ptr[word];
        }
    }
    f->letters.ptr[i] = sum;
}";

fn main() -> Result<()> {
    let sentence = |seed: u32| {
        (0..seed * 7 % 11)
            .map(|word| 1 + (seed + word) % 9)
            .collect()
    };
    let text: Vec<Vec<Vec<u32>>> = (0..12)
        .map(|document| (document..2 * document).map(sentence).collect())
        .collect();

    let context = Context::new()?;
    let queue = context.queue()?;
    let on_device = context.usm(usm::Device);
    let rows = text
        .iter()
        .map(|document| document.iter().map(|row| on_device.copy_of(row)).collect());
    let rows: Vec<Vec<_>> = rows.collect::<Result<_>>()?;
    let tables = rows
        .iter()
        .map(|rows| context.table(rows.iter().map(|row| row.view()).collect()));
    let tables: Vec<_> = tables.collect::<Result<_>>()?;
    let documents = tables.iter().enumerate();
    let documents = documents.map(|(number, table)| Document {
        sentences: table.view(),
        title: format!("no. {number}"),
    });
    let documents = context.table(documents.collect())?;

    // SAFETY: every index is checked against its view, and a work-item writes only its own count.
    let count = unsafe { Kernel::<CountLetters>::functor(&context, SOURCE, "count_letters") }?;
    let mut letters = context.usm(usm::Shared).zeroed(text.len())?;
    count.launch(
        &queue,
        text.len(),
        CountLetters {
            documents: documents.view(),
            letters: letters.view_mut(),
        },
    )?;

    for ((document, text), &letters) in documents
        .elements()
        .iter()
        .zip(&text)
        .zip(letters.map()?.iter())
    {
        assert_eq!(
            letters,
            text.iter().flatten().sum(),
            "in {}",
            document.title
        );
    }
    println!(
        "{}: walked {} rows through two levels of tables",
        context.device(),
        rows.iter().flatten().count()
    );
    Ok(())
}
