//! What a library's ELF headers say about loading it.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile64, FileHeader, SectionHeader};
use object::{LittleEndian, ReadCache, ReadRef, elf};

use crate::platform::{self, Platform};

/// The platform of a shared library, or of the first object in an archive.
pub fn platform_of(library: &Path) -> Option<&'static Platform> {
    let file = ReadCache::new(File::open(library).ok()?);
    let start = match ArchiveFile::parse(&file) {
        Ok(archive) => archive.members().next()?.ok()?.file_range().0,
        Err(_) => 0,
    };
    let header = (&file).read_bytes_at(start, size_of::<elf::FileHeader64<LittleEndian>>() as u64).ok()?;
    let machine = elf::FileHeader64::<LittleEndian>::parse(header).ok()?.e_machine(LittleEndian).0;
    platform::find(|platform| platform.elf_machine == machine)
}

/// What a shared library asks of the dynamic loader.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Needs {
    /// The sonames of the libraries that it needs.
    pub libraries: Vec<String>,
    /// The folders of its rpath, with `$ORIGIN` filled in.
    pub folders: Vec<PathBuf>,
}

/// Reads the dynamic section of a shared library. It gives `None` for any other file.
pub fn needs(library: &Path) -> Option<Needs> {
    let (file, endian) = (ReadCache::new(File::open(library).ok()?), LittleEndian);
    let sections = *ElfFile64::<LittleEndian, _>::parse(&file).ok()?.elf_section_table();
    let (entries, link) = sections.iter().find_map(|section| section.dynamic(endian, &file).ok()?)?;
    let (strings, origin) = (sections.strings(endian, &file, link).ok()?, library.parent()?.to_string_lossy());
    let mut needs = Needs::default();
    for entry in entries {
        let text = || entry.string(endian, strings).ok().map(String::from_utf8_lossy);
        match entry.d_tag(endian) {
            elf::DT_NEEDED => needs.libraries.push(text()?.into_owned()),
            elf::DT_RPATH | elf::DT_RUNPATH => needs.folders.extend(
                text()?
                    .split(':')
                    .map(|folder| folder.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", &origin).into()),
            ),
            _ => {}
        }
    }
    Some(needs)
}
