//! The architectures in clang's offload bundles, plain or compressed.

use std::io::{self, Read};

use super::code_object::{self, Visit};
use super::region::{Region, malformed};

const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8; 4] = b"CCOB";
const METHOD_ZLIB: u16 = 0;
const METHOD_ZSTD: u16 = 1;
const MAX_ENTRIES: u64 = 1024;
const MAX_NAME_BYTES: u64 = 1024;
/// The metadata comes first in a code object, and takes about a kilobyte for each kernel.
const MAX_METADATA_BYTES: u64 = 32_000_000;

/// The architectures of the bundle at the start of `section`, and its length.
pub(super) fn read(section: Region) -> io::Result<(Vec<String>, u64)> {
    walk(section, &mut check_code)
}

/// The same, with `visit` in place of the check of each code object.
pub(super) fn walk(section: Region, visit: Visit) -> io::Result<(Vec<String>, u64)> {
    if section.bytes(0)? != *COMPRESSED_MAGIC {
        return read_plain(io::BufReader::new(section), section.len, visit);
    }
    let (header_size, length, plain_length) = match section.u16(4)? {
        2 => (24, section.u32(8)?.into(), section.u32(12)?.into()),
        3 => (32, section.u64(8)?, section.u64(16)?),
        version => return Err(malformed(format!("compressed offload bundles of version {version} cannot be read"))),
    };
    let stream = section.part(0, length)?.after(header_size)?;
    let (archs, _) = match section.u16(6)? {
        METHOD_ZLIB => read_plain(flate2::read::ZlibDecoder::new(stream), plain_length, visit),
        METHOD_ZSTD => read_plain(zstd::Decoder::new(stream)?, plain_length, visit),
        method => Err(malformed(format!("unknown compression {method} in an offload bundle"))),
    }?;
    Ok((archs, length))
}

fn read_plain(mut bundle: impl Read, room: u64, visit: Visit) -> io::Result<(Vec<String>, u64)> {
    let mut magic = [0; MAGIC.len()];
    bundle.read_exact(&mut magic)?;
    let count = number(&mut bundle)?;
    if magic != *MAGIC || count > MAX_ENTRIES {
        return Err(malformed("not an offload bundle"));
    }
    let (mut entries, mut position) = (Vec::new(), MAGIC.len() as u64 + 8);
    let mut length = position;
    for _ in 0..count {
        let (offset, size, name_size) = (number(&mut bundle)?, number(&mut bundle)?, number(&mut bundle)?);
        let end = offset.checked_add(size).filter(|end| *end <= room && name_size <= MAX_NAME_BYTES);
        length = length.max(end.ok_or_else(|| malformed("an offload bundle's entry reaches beyond the bundle"))?);
        let mut name = String::new();
        bundle.by_ref().take(name_size).read_to_string(&mut name)?;
        position += 24 + name_size;
        entries.extend((!name.starts_with("host-")).then_some((offset, size, name)));
    }
    entries.sort();
    let mut archs = Vec::new();
    for (offset, size, name) in entries {
        let faulty =
            |problem: &dyn std::fmt::Display| malformed(format!("the offload bundle's entry {name:?} {problem}"));
        let arch = name.find("gfx").map(|start| &name[start..]).ok_or_else(|| faulty(&"holds no gfx code"))?;
        let gap = offset.checked_sub(position).ok_or_else(|| faulty(&"overlaps another"))?;
        io::copy(&mut bundle.by_ref().take(gap), &mut io::sink())?;
        let mut code = bundle.by_ref().take(size);
        visit(arch, &mut code, size).map_err(|error| faulty(&error))?;
        io::copy(&mut code, &mut io::sink())?;
        if code.limit() > 0 {
            return Err(faulty(&"is cut short"));
        }
        position = offset + size;
        archs.push(arch.to_owned());
    }
    Ok((archs, length))
}

/// A code object's own metadata must name the processor that the bundle's table does.
fn check_code(arch: &str, code: &mut dyn Read, size: u64) -> io::Result<()> {
    code_object::header(code, size, code_object::AMD)?;
    let processor = arch.split(':').next().unwrap_or(arch);
    let (target, mut start) = (format!("amdgcn-amd-amdhsa--{processor}"), Vec::new());
    code.take(MAX_METADATA_BYTES).read_to_end(&mut start)?;
    let ends_name = |at: usize| start.get(at + target.len()).is_none_or(|next| !next.is_ascii_alphanumeric());
    if !memchr::memmem::find_iter(&start, &target).any(ends_name) {
        return Err(malformed(format!("is not a code object for {processor}")));
    }
    Ok(())
}

fn number(from: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    from.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}
