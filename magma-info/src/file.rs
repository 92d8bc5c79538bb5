//! Reading the record from a library's file, without loading it.

use std::fs::File;
use std::io;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef};
use serde_json::{Value, json};

use crate::{BuildInfo, FIXES, checksum};

/// The ELF section that holds the record, as a C string. `strip` keeps it.
pub const SECTION: &str = ".magma_build_info";

const MAX_RECORD_BYTES: u64 = 16_000_000;

impl BuildInfo {
    /// Reads the record of a `libmagma.so` or a `libmagma.a`. It gives `None` if magma-build did not make the library.
    ///
    /// A library from before release 0.2.0 has no record. For such a library this reads the `info/` folder of its
    /// package, but only if the manifest there lists this very file, by its SHA-256.
    pub fn read(library: impl AsRef<Path>) -> io::Result<Option<Self>> {
        match Self::embedded_in(&library)? {
            None => from_info_folder(library.as_ref()),
            found => Ok(found),
        }
    }

    /// The record inside a library, or inside a program that MAGMA is linked into. No other file is read.
    pub fn embedded_in(library: impl AsRef<Path>) -> io::Result<Option<Self>> {
        let file = File::open(library)?;
        let whole = ReadCache::new(&file);
        let Ok(archive) = ArchiveFile::parse(&whole) else { return in_object(&whole) };
        for member in archive.members() {
            let member = member.map_err(unreadable)?;
            if member.name().starts_with(crate::SYMBOL.as_bytes()) {
                let (offset, size) = member.file_range();
                return in_object(whole.range(offset, size));
            }
        }
        Ok(None)
    }
}

/// The width of `magma_int_t` in a library that has no record, if its symbols show it.
///
/// C++ names hold their parameters' types, and every whole MAGMA 2 has `magma_thread_queue::launch(magma_int_t)`.
pub fn integer_bits(library: impl AsRef<Path>) -> io::Result<Option<u32>> {
    let bits = |symbol: &[u8]| match symbol.strip_prefix(b"_ZN18magma_thread_queue6launchE")? {
        b"i" => Some(32),
        b"l" | b"x" => Some(64),
        _ => None,
    };
    let file = ReadCache::new(File::open(library)?);
    if let Ok(archive) = ArchiveFile::parse(&file) {
        let symbols = archive.symbols().map_err(unreadable)?.into_iter().flatten().flatten();
        return Ok(symbols.filter_map(|symbol| bits(symbol.name())).next());
    }
    let object = ElfFile64::<LittleEndian, _>::parse(&file).map_err(unreadable)?;
    Ok(object.dynamic_symbols().find_map(|symbol| bits(symbol.name_bytes().ok()?)))
}

fn unreadable(error: object::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("not a 64-bit ELF library ({error})"))
}

fn in_object<'data>(data: impl ReadRef<'data>) -> io::Result<Option<BuildInfo>> {
    let object = ElfFile64::<LittleEndian, _>::parse(data).map_err(unreadable)?;
    let Some(section) = object.section_by_name(SECTION) else { return Ok(None) };
    if section.size() > MAX_RECORD_BYTES {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "the build record is over the limit of 16 MB"));
    }
    let text = section.data().map_err(unreadable)?.split(|byte| *byte == 0).next().unwrap_or_default();
    BuildInfo::parse(text).map(Some)
}

fn from_info_folder(library: &Path) -> io::Result<Option<BuildInfo>> {
    let library = library.canonicalize()?;
    let (Some(root), Some(name)) = (library.ancestors().nth(2), library.file_name()) else { return Ok(None) };
    let read = |file: &str| serde_json::from_slice::<Value>(&std::fs::read(root.join(file)).ok()?).ok();
    let (Some(mut manifest), Some(recipe)) = (read("info/manifest.json"), read("info/recipe/recipe.json")) else {
        return Ok(None);
    };
    let listed = &manifest["files"][format!("lib/{}", name.display())];
    if listed["size"] != library.metadata()?.len() || listed["sha256"] != checksum::sha256(File::open(&library)?)? {
        return Ok(None);
    }
    // The recipe numbers its patches, as in `03-gemm-k-zero.patch`.
    let numbered = recipe["patches"].as_array().into_iter().flatten();
    let patches: Vec<_> = numbered.filter_map(|file| Some(file.as_str()?.split_once('-')?.1)).collect();
    let is_applied = |name: &&str| patches.iter().any(|file| file.strip_suffix(".patch") == Some(name));
    manifest["fixes"] = FIXES.iter().map(|fix| fix.name).filter(is_applied).collect();
    manifest["patches"] = json!(patches);
    manifest["unapplied_fixes"] = json!([]);
    if manifest["platform"].is_null() {
        manifest["platform"] = json!("linux-64");
    }
    BuildInfo::from_json(&manifest).map(Some)
}
