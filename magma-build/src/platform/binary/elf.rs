//! What an ELF file, or each member of an archive of them, defines, needs and embeds.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile64, ProgramHeader, SectionHeader};
use object::{LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, ReadRef, elf};

use super::code_object::Visit;
use super::region::{Region, malformed};
use super::{bundle, fatbin};

type WalkContainer = fn(Region, Visit) -> io::Result<(Vec<String>, u64)>;
type ReadContainer = fn(Region) -> io::Result<(Vec<String>, u64)>;

const DEVICE_SECTIONS: [(&str, ReadContainer, WalkContainer); 2] =
    [(".nv_fatbin", fatbin::read, fatbin::walk), (".hip_fatbin", bundle::read, bundle::walk)];

/// Global symbols.
#[derive(Debug, Default, Clone)]
pub(crate) struct Symbols {
    pub defined: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// Those of the undefined ones that are thread-local variables.
    pub thread_local: BTreeSet<String>,
}

impl Symbols {
    /// Those of all the objects in a file.
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut all = Self::default();
        objects(path, |object| all.add(object.symbols))?;
        Ok(all)
    }

    pub fn add(&mut self, more: Self) {
        self.defined.extend(more.defined);
        self.undefined.extend(more.undefined);
        self.thread_local.extend(more.thread_local);
    }

    /// Whether the code hands device code to the runtime when it is loaded.
    pub fn registers_device_code(&self) -> bool {
        ["__cudaRegisterFatBinary", "__hipRegisterFatBinary"].iter().any(|name| self.undefined.contains(*name))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Object {
    /// Its name in the archive; empty for a file of its own.
    pub member: String,
    /// Its `e_machine`.
    pub machine: u16,
    pub symbols: Symbols,
    /// The architectures of each embedded fat binary or offload bundle.
    pub device_code: Vec<Vec<String>>,
    /// The shared libraries that it loads.
    pub needed: Vec<String>,
    /// The entries of its rpath and runpath.
    pub search_paths: Vec<String>,
    /// The symbol versions that it needs, such as `GLIBC_2.34`.
    pub versions: BTreeSet<String>,
    /// Whether it has code that cannot go into a shared library.
    pub position_dependent: bool,
    /// Whether it is a shared library whose relocations all become read-only once it is loaded.
    pub full_relro: bool,
    /// Whether it is one whose loading makes the stack executable.
    pub executable_stack: bool,
}

/// Hands `visit` each object in a file, one at a time.
pub(crate) fn objects(path: &Path, visit: impl FnMut(Object)) -> io::Result<()> {
    objects_and_code(path, visit, None)
}

/// The same. If `code` is given, it gets each embedded code object, and those are not checked.
pub(super) fn objects_and_code(path: &Path, mut visit: impl FnMut(Object), mut code: Option<Visit>) -> io::Result<()> {
    let file = fs_err::File::open(path)?.into_parts().0;
    let whole = Region::whole(&file)?;
    let within = |member: &str, error: io::Error| {
        let name = path.file_name().unwrap_or_default().display();
        malformed(if member.is_empty() { format!("{name}: {error}") } else { format!("{name}({member}): {error}") })
    };
    let members = match whole.bytes(0) {
        Ok(object::archive::MAGIC) => members(&file).map_err(|error| within("", malformed(error.to_string())))?,
        _ => vec![(String::new(), (0, whole.len))],
    };
    for (member, (offset, size)) in members {
        // Each member gets its own read cache, so memory does not grow with the archive.
        let cache = ReadCache::new(&file);
        let object = whole.part(offset, size).and_then(|region| read(cache.range(offset, size), region, &mut code));
        let object = object.map_err(|error| within(&member, error))?;
        visit(Object { member, ..object });
    }
    Ok(())
}

/// The read-only data of an ELF file. Debug information is no part of it.
pub(crate) fn constants(path: &Path) -> io::Result<Vec<u8>> {
    let cache = ReadCache::new(fs_err::File::open(path)?);
    let file = ElfFile64::<LittleEndian, _>::parse(&cache).map_err(io::Error::other)?;
    let sections = file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".rodata")));
    let parts = sections.map(|section| section.data()).collect::<object::Result<Vec<_>>>();
    Ok(parts.map_err(io::Error::other)?.into_iter().flat_map(|part| [&[0], part].concat()).collect())
}

/// Whether an ELF file has all that its header promises. Its tables come last.
pub(crate) fn is_whole(path: &Path) -> io::Result<bool> {
    Ok(ElfFile64::<LittleEndian, _>::parse(&ReadCache::new(fs_err::File::open(path)?)).is_ok())
}

fn members(file: &std::fs::File) -> object::Result<Vec<(String, (u64, u64))>> {
    let cache = ReadCache::new(file);
    let members = ArchiveFile::parse(&cache)?.members();
    members.map(|member| member.map(|member| (text(member.name()), member.file_range()))).collect()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn read<'data>(data: impl ReadRef<'data>, region: Region, visit: &mut Option<Visit>) -> io::Result<Object> {
    let unreadable = |error: object::Error| malformed(format!("not a 64-bit ELF file ({error})"));
    let file = ElfFile64::<LittleEndian, _>::parse(data).map_err(unreadable)?;
    let mut object = Object { machine: file.elf_header().e_machine.get(LittleEndian).0, ..Object::default() };
    read_symbols(&file, &mut object).map_err(unreadable)?;
    read_dynamic(&file, &mut object).map_err(unreadable)?;
    let is_absolute = |(_, relocation): (u64, object::Relocation)| {
        relocation.kind() == object::RelocationKind::Absolute && relocation.size() == 32
    };
    let mut code = file.sections().filter(|section| section.kind() == object::SectionKind::Text);
    object.position_dependent = code.any(|section| section.relocations().any(is_absolute));
    for (name, read_container, walk_container) in DEVICE_SECTIONS {
        let Some((offset, size)) = file.section_by_name(name).and_then(|section| section.file_range()) else {
            continue;
        };
        let mut rest = region.part(offset, size)?.skip_padding()?;
        while rest.len > 0 {
            let (archs, length) =
                visit.as_mut().map_or_else(|| read_container(rest), |visit| walk_container(rest, visit))?;
            object.device_code.push(archs);
            rest = rest.after(length)?.skip_padding()?;
        }
    }
    Ok(object)
}

fn read_symbols<'data, R: ReadRef<'data>>(
    file: &ElfFile64<'data, LittleEndian, R>,
    object: &mut Object,
) -> object::Result<()> {
    let symbols = if file.kind() == ObjectKind::Relocatable { file.symbols() } else { file.dynamic_symbols() };
    for symbol in symbols.filter(|symbol| symbol.is_global()) {
        if !symbol.is_undefined() {
            object.symbols.defined.insert(text(symbol.name_bytes()?));
        } else if !symbol.is_weak() {
            object.symbols.undefined.insert(text(symbol.name_bytes()?));
            if symbol.kind() == object::SymbolKind::Tls {
                object.symbols.thread_local.insert(text(symbol.name_bytes()?));
            }
        }
    }
    Ok(())
}

fn read_dynamic<'data, R: ReadRef<'data>>(
    file: &ElfFile64<'data, LittleEndian, R>,
    object: &mut Object,
) -> object::Result<()> {
    let (endian, data, sections) = (file.endian(), file.data(), file.elf_section_table());
    let mut binds_now = false;
    for section in sections.iter() {
        if let Some((entries, link)) = section.dynamic(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            for entry in entries {
                match entry.d_tag(endian) {
                    elf::DT_NEEDED => object.needed.push(text(entry.string(endian, strings)?)),
                    elf::DT_RPATH | elf::DT_RUNPATH => {
                        object.search_paths.extend(text(entry.string(endian, strings)?).split(':').map(str::to_owned));
                    }
                    elf::DT_BIND_NOW => binds_now = true,
                    elf::DT_FLAGS => binds_now |= entry.d_val(endian) & elf::DF_BIND_NOW.0 != 0,
                    _ => {}
                }
            }
        }
        if let Some((mut libraries, link)) = section.gnu_verneed(endian, data)? {
            let strings = sections.strings(endian, data, link)?;
            while let Some((_, mut versions)) = libraries.next()? {
                while let Some(version) = versions.next()? {
                    object.versions.insert(text(version.name(endian, strings)?));
                }
            }
        }
    }
    let segment = |kind| file.elf_program_headers().iter().find(|segment| segment.p_type(endian) == kind);
    object.full_relro = binds_now && segment(elf::PT_GNU_RELRO).is_some();
    // Without this segment, the loader assumes that the stack must be executable.
    object.executable_stack = file.kind() == ObjectKind::Dynamic
        && segment(elf::PT_GNU_STACK).is_none_or(|stack| stack.p_flags(endian).0 & elf::PF_X.0 != 0);
    Ok(())
}
