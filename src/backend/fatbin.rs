//! Splits a fatbin into its images, each of which is a cubin or PTX.

use bytemuck::pod_read_unaligned;

const MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];

/// The images in `binary`, with `None` for each that is compressed or damaged. A binary that is no
/// fatbin is its own image.
pub(super) fn images(binary: &[u8]) -> Vec<Option<&[u8]>> {
    if !binary.starts_with(MAGIC) {
        return vec![Some(binary)];
    }
    split(binary).unwrap_or_else(|| vec![None])
}

fn split(fatbin: &[u8]) -> Option<Vec<Option<&[u8]>>> {
    let start = usize::from(pod_read_unaligned::<u16>(fatbin.get(6..8)?));
    let mut entries = fatbin.get(start..)?.get(..length_at(fatbin, 8)?)?;
    let mut images = Vec::new();
    while !entries.is_empty() {
        let header_bytes = pod_read_unaligned::<u32>(entries.get(4..8)?) as usize;
        let (header, rest) = entries.split_at_checked(header_bytes)?;
        let uncompressed_bytes = length_at(header, 0x38)?;
        let image;
        (image, entries) = rest.split_at_checked(length_at(header, 8)?)?;
        images.push((uncompressed_bytes == 0).then_some(image));
    }
    Some(images)
}

fn length_at(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(pod_read_unaligned::<u64>(bytes.get(at..at + 8)?)).ok()
}

/// Makes a fatbin with one entry for each image.
#[cfg(test)]
pub(super) fn fatbin(images: &[&[u8]], is_compressed: bool) -> Vec<u8> {
    let mut entries = Vec::new();
    for image in images {
        let header = [
            64 << 32,
            image.len() as u64,
            0,
            0,
            0,
            0,
            0,
            u64::from(is_compressed),
        ];
        entries.extend(header.map(u64::to_le_bytes).concat());
        entries.extend(*image);
    }
    let header = [0x0010_0001_ba55_ed50, entries.len() as u64];
    [header.map(u64::to_le_bytes).concat(), entries].concat()
}
