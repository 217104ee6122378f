//! Reads the records of LLVM's bitcode, as "LLVM Bitcode File Format" describes them.
//!
//! The container is the same in every release of LLVM, and says how each record is encoded. So this
//! reader needs to know no record's meaning. Each function returns `None` for malformed input.

use std::collections::HashMap;

const MAGIC: &[u8] = b"BC\xc0\xde";

/// The block that holds abbreviations for other blocks.
const BLOCK_INFO: u64 = 0;
/// The record of [`BLOCK_INFO`] that names the block which the next abbreviations are for.
const SET_BLOCK: u64 = 1;
/// The block with the names of all symbols, which follows its module.
pub const STRING_TABLE: u64 = 23;

/// One record, in the block with the id `block`.
pub struct Record<'a> {
    pub block: u64,
    pub code: u64,
    /// An array or a blob gives one operand for each element.
    pub operands: &'a [u64],
}

/// Calls `visit` for each record of the first bitcode in `binary`, to the end of its string table.
pub fn read(binary: &[u8], visit: &mut dyn FnMut(Record<'_>)) -> Option<()> {
    let start = binary.windows(MAGIC.len()).position(|it| it == MAGIC)?;
    let mut reader = Reader {
        bytes: &binary[start + MAGIC.len()..],
        bit: 0,
        shared: HashMap::new(),
        visit,
    };
    // Outside any block, an entry has an id of two bits, and can only be a block.
    while reader.fixed(2)? == 1 {
        if reader.block()? == STRING_TABLE {
            return Some(());
        }
    }
    None
}

/// How one part of an abbreviated record is stored.
#[derive(Clone, Copy)]
enum Encoding {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    /// The next encoding is that of the elements.
    Array,
    Letter,
    Blob,
}

type Abbreviation = Vec<Encoding>;

struct Reader<'a> {
    bytes: &'a [u8],
    bit: usize,
    /// The abbreviations that each kind of block starts with.
    shared: HashMap<u64, Vec<Abbreviation>>,
    visit: &'a mut dyn FnMut(Record<'_>),
}

impl Reader<'_> {
    /// Reads a block from its header to its end, and returns the block's id.
    fn block(&mut self) -> Option<u64> {
        let block = self.variable(8)?;
        let id_width = self.variable(4)?;
        self.align();
        let _words = self.fixed(32)?;
        let mut abbreviations = self.shared.get(&block).cloned().unwrap_or_default();
        let mut described = None;
        let mut values = Vec::new();
        loop {
            values.clear();
            match self.fixed(id_width)? {
                0 => {
                    self.align();
                    return Some(block);
                }
                1 => _ = self.block()?,
                2 if block == BLOCK_INFO => {
                    let new = self.abbreviation()?;
                    self.shared.entry(described?).or_default().push(new);
                }
                2 => abbreviations.push(self.abbreviation()?),
                3 => {
                    values.push(self.variable(6)?);
                    self.array(Encoding::Variable(6), &mut values)?;
                }
                id => self.abbreviated(abbreviations.get(id as usize - 4)?, &mut values)?,
            }
            if let [code, ref operands @ ..] = values[..] {
                if (block, code) == (BLOCK_INFO, SET_BLOCK) {
                    described = operands.first().copied();
                }
                (self.visit)(Record {
                    block,
                    code,
                    operands,
                });
            }
        }
    }

    fn abbreviation(&mut self) -> Option<Abbreviation> {
        (0..self.variable(5)?).map(|_| self.encoding()).collect()
    }

    fn encoding(&mut self) -> Option<Encoding> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Encoding::Literal);
        }
        match self.fixed(3)? {
            1 => self.variable(5).map(Encoding::Fixed),
            2 => self.variable(5).map(Encoding::Variable),
            3 => Some(Encoding::Array),
            4 => Some(Encoding::Letter),
            5 => Some(Encoding::Blob),
            _ => None,
        }
    }

    /// Appends the code and the operands of a record to `values`.
    fn abbreviated(&mut self, abbreviation: &[Encoding], values: &mut Vec<u64>) -> Option<()> {
        let mut encodings = abbreviation.iter().copied();
        while let Some(encoding) = encodings.next() {
            match encoding {
                Encoding::Array => self.array(encodings.next()?, values)?,
                Encoding::Blob => {
                    let len = self.variable(6)?;
                    self.align();
                    self.elements(len, Encoding::Fixed(8), values)?;
                    self.align();
                }
                scalar => values.push(self.scalar(scalar)?),
            }
        }
        Some(())
    }

    fn array(&mut self, element: Encoding, values: &mut Vec<u64>) -> Option<()> {
        let len = self.variable(6)?;
        self.elements(len, element, values)
    }

    fn elements(&mut self, len: u64, element: Encoding, values: &mut Vec<u64>) -> Option<()> {
        // An element can take no bits, so the end of the input would not stop a damaged length.
        if len / 8 > self.bytes.len() as u64 {
            return None;
        }
        for _ in 0..len {
            values.push(self.scalar(element)?);
        }
        Some(())
    }

    fn scalar(&mut self, encoding: Encoding) -> Option<u64> {
        const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match encoding {
            Encoding::Literal(value) => Some(value),
            Encoding::Fixed(width) => self.fixed(width),
            Encoding::Variable(width) => self.variable(width),
            Encoding::Letter => Some(LETTERS[self.fixed(6)? as usize].into()),
            Encoding::Array | Encoding::Blob => None,
        }
    }

    /// A number of `width` bits, which are at most 32.
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let end = (width <= 32).then(|| self.bit + width as usize)?;
        let mut word = 0;
        for &byte in self.bytes.get(self.bit / 8..end.div_ceil(8))?.iter().rev() {
            word = word << 8 | u64::from(byte);
        }
        let value = (word >> (self.bit % 8)) & ((1 << width) - 1);
        self.bit = end;
        Some(value)
    }

    /// A number in chunks of `width` bits. The top bit of a chunk says that another chunk follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let digits = width.saturating_sub(1);
        let mut value = 0;
        let mut shift = 0;
        loop {
            let chunk = self.fixed(width)?;
            value |= (chunk & ((1 << digits) - 1)).checked_shl(shift)?;
            if chunk >> digits == 0 {
                return Some(value);
            }
            shift += digits as u32;
        }
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_has_no_more_elements_than_the_input_has_bits() {
        let mut reader = Reader {
            bytes: &[0; 4],
            bit: 0,
            shared: HashMap::new(),
            visit: &mut |_| {},
        };
        let mut read = |len| reader.elements(len, Encoding::Literal(0), &mut Vec::new());
        assert_eq!(read(32), Some(()));
        assert_eq!(read(1000), None);
    }
}
