//! Ragged arrays that the host builds from views, and that a kernel walks.
//!
//! A `Table` lies in device memory and holds views. All the memory that those views reach stays
//! alive, and is ordered with other commands, as if the launch had named it directly.

use devcopy::{Context, DeviceCopy, Global, GlobalMut, Kernel, Result, usm};

/// A document's sentences. Each sentence is a row of word lengths in an allocation of its own.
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

/// Makes up the word lengths of a sentence.
fn sentence(seed: u32) -> Vec<u32> {
    let words = seed * 7 % 11;
    (0..words).map(|word| 1 + (seed + word) % 9).collect()
}

fn main() -> Result<()> {
    // Document `n` has `n` sentences.
    let texts: Vec<Vec<Vec<u32>>> = (0..12)
        .map(|n| (n..2 * n).map(sentence).collect())
        .collect();

    let context = Context::new()?;
    let queue = context.queue()?;

    // Each level borrows the level below it: rows, a table of rows for each document, and the table
    // of documents.
    let device_memory = context.usm(usm::Device);
    let mut rows = Vec::new();
    for text in &texts {
        let copies = text.iter().map(|row| device_memory.copy_of(row));
        rows.push(copies.collect::<Result<Vec<_>>>()?);
    }
    let mut tables = Vec::new();
    for document_rows in &rows {
        let views = document_rows.iter().map(|row| row.view());
        tables.push(context.table(views.collect())?);
    }
    let documents = tables.iter().enumerate().map(|(number, table)| Document {
        sentences: table.view(),
        title: format!("no. {number}"),
    });
    let documents = context.table(documents.collect())?;

    // SAFETY: every index is checked against its view, and a work-item writes only its own count.
    let count = unsafe { Kernel::<CountLetters>::functor(&context, SOURCE, "count_letters") }?;
    let mut letters = context.usm(usm::Shared).zeroed(texts.len())?;
    let functor = CountLetters {
        documents: documents.view(),
        letters: letters.view_mut(),
    };
    count.launch(&queue, texts.len(), functor)?;

    let letters = letters.map()?;
    for (index, document) in documents.elements().iter().enumerate() {
        let expected: u32 = texts[index].iter().flatten().sum();
        assert_eq!(letters[index], expected, "in {}", document.title);
    }
    let device = context.device();
    let row_count = rows.iter().flatten().count();
    println!("{device}: walked {row_count} rows through two levels of tables");
    Ok(())
}
