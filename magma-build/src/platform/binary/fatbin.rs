//! The architectures in CUDA fat binaries. Entry headers are never compressed.

use std::io::{self, Read};

use super::code_object::{self, Visit};
use super::region::{Region, malformed};

const MAGIC: u32 = 0xBA55_ED50;
const KIND_PTX: u16 = 1;
const KIND_ELF: u16 = 2;
const FLAG_SUFFIX_A: u64 = 0x10_0000;
const FLAG_SUFFIX_F: u64 = 0x20_0000;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const SMALLEST_HEADER: u64 = 16;
const SMALLEST_ENTRY_HEADER: u64 = 48;
/// An LZ4 block is unpacked in memory, so a header's claim about its size is not simply believed.
const MOST_LZ4_GROWTH: u64 = 255;
const MAX_CODE_BYTES: u64 = 1_000_000_000;

/// The architectures of the fat binary at the start of `section`, and its length.
pub(super) fn read(section: Region) -> io::Result<(Vec<String>, u64)> {
    walk(section, &mut check_code)
}

/// The same, with `visit` in place of the check of each entry's machine code.
pub(super) fn walk(section: Region, visit: Visit) -> io::Result<(Vec<String>, u64)> {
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
        let arch = format!("{kind}_{number}{}", suffix.map_or("", |(_, letter)| letter));
        if kind == "sm" {
            unpack(entries, payload, &arch, visit)
                .map_err(|error| malformed(format!("the entry for sm_{number} {error}")))?;
        }
        archs.push(arch);
        entries = entries.after(entry_header_size + payload.len)?;
    }
    Ok((archs, length))
}

/// `entry` starts with the header of `payload`.
fn unpack(entry: Region, mut payload: Region, arch: &str, visit: Visit) -> io::Result<()> {
    match entry.u64(40)? {
        flags if flags & FLAG_LZ4 != 0 => {
            let (mut packed, size) = (Vec::new(), entry.u64(56)?);
            payload.part(0, entry.u32(16)?.into())?.read_to_end(&mut packed)?;
            let mut code = vec![0; size.min(packed.len() as u64 * MOST_LZ4_GROWTH).min(MAX_CODE_BYTES) as usize];
            let length =
                lz4_flex::block::decompress_into(&packed, &mut code).map_err(|_| malformed("is not a code object"))?;
            visit(arch, &mut &code[..length], length as u64)
        }
        flags if flags & FLAG_ZSTD != 0 => {
            visit(arch, &mut zstd::Decoder::new(payload)?.single_frame(), entry.u64(56)?)
        }
        _ => {
            let size = payload.len;
            visit(arch, &mut payload, size)
        }
    }
}

fn check_code(arch: &str, code: &mut dyn Read, size: u64) -> io::Result<()> {
    let flags = code_object::header(code, size, code_object::NVIDIA)?;
    let number: u32 = arch.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or_default();
    // The number is in the first byte of the flags up to CUDA 12, and in the second after that.
    let names_it = flags.to_le_bytes()[..2].iter().any(|byte| u32::from(*byte) == number % 256);
    if names_it { Ok(()) } else { Err(malformed("holds another architecture's code")) }
}
