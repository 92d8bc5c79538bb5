//! The architectures in clang's offload bundles, plain or compressed.

use std::io::{self, Read};

use super::region::{Region, malformed};

const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8; 4] = b"CCOB";
const METHOD_ZLIB: u16 = 0;
const METHOD_ZSTD: u16 = 1;
const MAX_ENTRIES: u64 = 1024;
const MAX_NAME_BYTES: u64 = 1024;

/// The architectures of the bundle at the start of `section`, and its length.
pub(super) fn read(section: Region) -> io::Result<(Vec<String>, u64)> {
    if section.bytes(0)? != *COMPRESSED_MAGIC {
        return read_plain(io::BufReader::new(section), section.len);
    }
    let (header_size, length, plain_length) = match section.u16(4)? {
        2 => (24, section.u32(8)?.into(), section.u32(12)?.into()),
        3 => (32, section.u64(8)?, section.u64(16)?),
        version => return Err(malformed(format!("compressed offload bundles of version {version} cannot be read"))),
    };
    // The table comes first, so only the start of the stream is ever decompressed.
    let stream = section.part(0, length)?.after(header_size)?;
    let (archs, _) = match section.u16(6)? {
        METHOD_ZLIB => read_plain(flate2::read::ZlibDecoder::new(stream), plain_length),
        METHOD_ZSTD => read_plain(zstd::Decoder::new(stream)?, plain_length),
        method => Err(malformed(format!("unknown compression {method} in an offload bundle"))),
    }?;
    Ok((archs, length))
}

fn read_plain(mut bundle: impl Read, room: u64) -> io::Result<(Vec<String>, u64)> {
    let mut magic = [0; MAGIC.len()];
    bundle.read_exact(&mut magic)?;
    let count = number(&mut bundle)?;
    if magic != *MAGIC || count > MAX_ENTRIES {
        return Err(malformed("not an offload bundle"));
    }
    let mut archs = Vec::new();
    let mut length = MAGIC.len() as u64 + 8;
    for _ in 0..count {
        let (offset, size, name_size) = (number(&mut bundle)?, number(&mut bundle)?, number(&mut bundle)?);
        let end = offset.checked_add(size).filter(|end| *end <= room && name_size <= MAX_NAME_BYTES);
        length = length.max(end.ok_or_else(|| malformed("an offload bundle's entry reaches beyond the bundle"))?);
        let mut name = String::new();
        bundle.by_ref().take(name_size).read_to_string(&mut name)?;
        if name.starts_with("host-") {
            continue;
        }
        let arch = name.find("gfx").map(|start| name[start..].to_owned()).filter(|_| size > 0);
        archs.push(arch.ok_or_else(|| malformed(format!("the offload bundle's entry {name:?} holds no gfx code")))?);
    }
    Ok((archs, length))
}

fn number(from: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    from.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}
