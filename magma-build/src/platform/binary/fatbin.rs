//! The architectures in CUDA fat binaries. Entry headers are never compressed.

use std::io;

use super::region::{Region, malformed};

const MAGIC: u32 = 0xBA55_ED50;
const KIND_PTX: u16 = 1;
const KIND_ELF: u16 = 2;
const FLAG_SUFFIX_A: u64 = 0x10_0000;
const FLAG_SUFFIX_F: u64 = 0x20_0000;
const SMALLEST_HEADER: u64 = 16;
const SMALLEST_ENTRY_HEADER: u64 = 48;

/// The architectures of the fat binary at the start of `section`, and its length.
pub(super) fn read(section: Region) -> io::Result<(Vec<String>, u64)> {
    let header_size = u64::from(section.u16(6)?);
    if section.u32(0)? != MAGIC || header_size < SMALLEST_HEADER {
        return Err(malformed("not a CUDA fat binary"));
    }
    let mut entries = section.part(header_size, section.u64(8)?)?;
    let length = header_size + entries.len;
    let mut archs = Vec::new();
    while entries.len > 0 {
        let (kind, entry_header_size) = (entries.u16(0)?, u64::from(entries.u32(4)?));
        let payload = entries.part(entry_header_size, entries.u64(8)?)?;
        if entry_header_size < SMALLEST_ENTRY_HEADER || payload.len == 0 || ![KIND_PTX, KIND_ELF].contains(&kind) {
            return Err(malformed("a fat binary entry holds neither machine code nor PTX"));
        }
        let flags = entries.u64(40)?;
        let suffix = [(FLAG_SUFFIX_A, "a"), (FLAG_SUFFIX_F, "f")].iter().find(|(flag, _)| flags & flag != 0);
        let (kind, number) = (if kind == KIND_PTX { "compute" } else { "sm" }, entries.u32(28)?);
        archs.push(format!("{kind}_{number}{}", suffix.map_or("", |(_, letter)| letter)));
        entries = entries.after(entry_header_size + payload.len)?;
    }
    Ok((archs, length))
}
