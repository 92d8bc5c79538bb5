//! What each kernel of a library needs from a GPU, as its compiler recorded that in the code object.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::Path;

use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex};
use serde::Deserialize;

use super::region::malformed;

const MAX_CODE_BYTES: u64 = 1_000_000_000;

/// The formats of an attribute in NVIDIA's `.nv.info` sections, and the two attributes that are read.
const FORMAT_WITH_DATA: u8 = 4;
const MAX_THREADS: u8 = 0x05;
const REGISTER_COUNT: u8 = 0x2f;
/// From sm_90 on, a kernel's section of shared memory starts with the kilobyte that the system keeps for itself.
const RESERVED_SHARED_BYTES: u64 = 1024;

const AMD_METADATA_NOTE: u32 = 32;

#[derive(Debug, Default, PartialEq, Deserialize)]
pub(crate) struct KernelResources {
    #[serde(rename = ".name")]
    pub symbol: String,
    /// For each thread.
    #[serde(rename = ".vgpr_count")]
    pub registers: u32,
    /// The largest block that it was compiled for, or 0 if it has no such limit.
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_threads: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub static_shared_bytes: u64,
}

/// The kernels in a library's machine code for exactly this architecture.
pub(crate) fn kernel_resources(library: &Path, arch: &str) -> io::Result<Vec<KernelResources>> {
    let mut kernels = Vec::new();
    let mut visit = |found: &str, code: &mut dyn Read, _| {
        if found == arch {
            let mut bytes = Vec::new();
            code.take(MAX_CODE_BYTES).read_to_end(&mut bytes)?;
            let file = ElfFile64::<LittleEndian>::parse(bytes.as_slice()).map_err(io::Error::other)?;
            kernels.extend(if arch.starts_with("gfx") { of_amd(&file)? } else { of_nvidia(&file, arch)? });
        }
        Ok(())
    };
    super::elf::objects_and_code(library, drop, Some(&mut visit))?;
    Ok(kernels)
}

fn of_amd(file: &ElfFile64<LittleEndian>) -> io::Result<Vec<KernelResources>> {
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "amdhsa.kernels")]
        kernels: Vec<KernelResources>,
    }
    for section in file.elf_section_table().iter() {
        let Some(mut notes) = section.notes(LittleEndian, file.data()).map_err(io::Error::other)? else { continue };
        while let Some(note) = notes.next().map_err(io::Error::other)? {
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == AMD_METADATA_NOTE {
                return Ok(rmp_serde::from_slice::<Metadata>(note.desc()).map_err(io::Error::other)?.kernels);
            }
        }
    }
    Err(malformed("has no metadata"))
}

/// The 32-bit words of each attribute of one kind in a section.
fn attributes(mut section: &[u8], wanted: u8) -> Vec<Vec<u32>> {
    let mut found = Vec::new();
    while let [format, kind, low, high, rest @ ..] = section {
        let length = if *format == FORMAT_WITH_DATA { usize::from(u16::from_le_bytes([*low, *high])) } else { 0 };
        let Some((data, next)) = rest.split_at_checked(length) else { break };
        found.extend((*kind == wanted).then(|| data.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()));
        section = next;
    }
    found
}

fn of_nvidia(file: &ElfFile64<LittleEndian>, arch: &str) -> io::Result<Vec<KernelResources>> {
    let sections: BTreeMap<_, _> =
        file.sections().filter_map(|section| Some((section.name().ok()?, section))).collect();
    let data = |name: &str| sections.get(name).and_then(|section| section.data().ok()).unwrap_or_default();
    let number: u32 = arch.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or_default();
    let reserved = if number >= 90 { RESERVED_SHARED_BYTES } else { 0 };
    let kernel = |words: Vec<u32>| {
        let [index, registers] = words[..] else { return Err(malformed("has a damaged count of registers")) };
        let symbol = file.symbol_by_index(SymbolIndex(index as usize)).and_then(|symbol| symbol.name());
        let symbol = symbol.map_err(io::Error::other)?;
        let bounds = attributes(data(&format!(".nv.info.{symbol}")), MAX_THREADS);
        let shared = sections.get(format!(".nv.shared.{symbol}").as_str()).map_or(0, ObjectSection::size);
        Ok(KernelResources {
            symbol: symbol.to_owned(),
            registers,
            max_threads: bounds.first().map_or(0, |sizes| sizes.iter().copied().fold(1, u32::saturating_mul)),
            static_shared_bytes: shared.saturating_sub(reserved),
        })
    };
    attributes(data(".nv.info"), REGISTER_COUNT).into_iter().map(kernel).collect()
}
