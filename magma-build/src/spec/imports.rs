//! Which of MAGMA's routines a program calls, from its sources or from its compiled files.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::index::INDEX;
use crate::platform::binary::{self, Symbols};
use crate::support::text::{self, pattern};
use crate::{Error, Result};

const MAX_SOURCE_BYTES: u64 = 256_000_000;
const HINT: &str = "give source files or folders of C, C++, CUDA, HIP or Fortran, or an object, a library or a program \
    that calls MAGMA and does not have it linked in. For Rust, give the built program";

/// A comment, which is skipped, or else a string, a character or a name. A string counts because of `dlsym`.
static C_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?-u)//(?:\\\r?\n|[^\r\n])*|/\*(?s:.*?)\*/|"(?:\\(?s:.)|[^"\\\r\n])*"|'\\?"'|<magma\.h>|\w+"#)
});
const FORTRAN: &str = r#"![^\r\n]*|"[^"\r\n]*"|'[^'\r\n]*'|\w+"#;
static FREE_FORM_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?-u){FORTRAN}")));
static FIXED_FORM_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(r"(?mR-u)^[cC*][^\r\n]*|{FORTRAN}")));
/// A constant that is one whole name, as `dlsym` takes it and as magma-sys stores it.
static LOADED_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\x00magma\w+"));

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    FreeFormFortran,
    FixedFormFortran,
}

impl Language {
    fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "c" | "cc" | "cpp" | "cxx" | "c++" | "cu" | "hip" | "h" | "hh" | "hpp" | "hxx" | "h++" | "cuh" | "inl"
            | "ipp" | "tpp" | "tcc" | "inc" | "cppm" | "ixx" => Some(Self::C),
            "f90" | "f95" | "f03" | "f08" | "f18" | "cuf" | "fypp" | "fpp" => Some(Self::FreeFormFortran),
            "f" | "for" | "ftn" | "f77" => Some(Self::FixedFormFortran),
            _ => None,
        }
    }
}

/// What some files call.
#[derive(Default)]
pub(crate) struct Imports {
    /// The symbols of MAGMA's routines.
    pub symbols: BTreeSet<String>,
    /// Names that start like MAGMA's and are no routines of the default release. Most are types, macros and inline functions.
    pub unindexed: BTreeSet<String>,
    /// Whether a file uses one of MAGMA's Fortran modules.
    pub uses_modules: bool,
    /// The files that mention MAGMA.
    pub files: Vec<PathBuf>,
}

impl Imports {
    /// Some of the files may have nothing to do with MAGMA, but not all.
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        let (mut imports, mut defined, mut words) = (Self::default(), BTreeSet::new(), BTreeSet::new());
        for file in paths.iter().map(|path| files_in(path)).collect::<Result<Vec<_>>>()?.concat() {
            let unreadable = |error: std::io::Error| Error::usage(error.to_string()).with_hint(HINT).caused_by(error);
            let found = match Language::of(&file) {
                Some(language) => in_source(&read_source(&file).map_err(unreadable)?, language),
                None => {
                    let mut symbols = Symbols::of_file(&file).map_err(unreadable)?;
                    let linked: Vec<_> = symbols.undefined.iter().filter(|name| name.starts_with("magma")).collect();
                    let mut found = BTreeSet::from_iter(symbols.undefined.iter().filter_map(|name| module_of(name)));
                    if linked.is_empty() && !symbols.defined.contains("magma_init") {
                        found.extend(loaded_at_run_time(&file).map_err(unreadable)?);
                    }
                    imports.symbols.extend(linked.iter().copied().cloned());
                    found.extend(linked.into_iter().cloned());
                    defined.append(&mut symbols.defined);
                    found
                }
            };
            imports.files.extend((!found.is_empty()).then_some(file));
            words.extend(found);
        }
        imports.add_words(&words);
        imports.symbols.retain(|symbol| !defined.contains(symbol));
        // magma2 has pointer arithmetic of its own, which comes with the module.
        imports.symbols.retain(|symbol| !symbol.ends_with("offset_1d") && !symbol.ends_with("offset_2d"));
        if imports.symbols.is_empty() && !imports.uses_modules {
            let paths = text::join(paths.iter().map(|path| path.display()), ", ");
            return Err(Error::usage(format!("no call of a MAGMA function was found in {paths}")).with_hint(HINT));
        }
        Ok(imports)
    }

    fn add_words(&mut self, words: &BTreeSet<String>) {
        self.uses_modules = words.contains("use magma");
        // The headers turn some names into others, and gfortran adds an underscore. magma.h is the old interface.
        let of_old_interface = ["_v1", "_v1_internal"].into_iter().filter(|_| words.contains("magma.h"));
        let endings: Vec<_> = ["", "_internal", "_"].into_iter().chain(of_old_interface).collect();
        for word in words.iter().filter(|word| word.starts_with("magma")) {
            // The copies of a given precision are inline functions around one that takes the size of an element.
            let untyped = ["s", "d", "c", "z", "i", "index_"].iter().filter_map(|letter| {
                let rest = word.strip_prefix("magma_")?.strip_prefix(letter)?;
                (rest.ends_with("vector") || rest.ends_with("matrix")).then(|| format!("magma_{rest}"))
            });
            let names = untyped.chain([word.clone()]).collect::<Vec<_>>();
            let spellings = names.iter().flat_map(|name| endings.iter().map(move |ending| format!("{name}{ending}")));
            let known: Vec<_> = spellings.filter(|symbol| INDEX.definer(symbol).is_some()).collect();
            self.unindexed.extend(known.is_empty().then(|| word.clone()));
            self.symbols.extend(known);
        }
    }
}

/// A folder's sources. Hidden folders, build folders and copies of MAGMA are left out.
fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_left_out = |entry: &walkdir::DirEntry| {
        let has = |name: &str| entry.path().join(name).exists();
        let name = entry.file_name().as_encoded_bytes();
        name.starts_with(b".")
            || entry.file_type().is_dir()
                && (name == b"CMakeFiles"
                    || has("CMakeFiles") && !has("CMakeLists.txt")
                    || ["CACHEDIR.TAG", "magma_v2.h", "include/magma_v2.h"].into_iter().any(has))
    };
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_left_out(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && Language::of(entry.path()).is_some() => {
                files.push(entry.into_path());
            }
            Err(error) if error.io_error().is_some_and(|error| error.kind() != std::io::ErrorKind::NotFound) => {
                return Err(Error::usage(error.to_string()).with_hint("name only folders that you can read"));
            }
            // A link that leads nowhere, or round in a circle, hides no file.
            _ => {}
        }
    }
    Ok(files)
}

fn read_source(file: &Path) -> std::io::Result<String> {
    if fs_err::metadata(file)?.len() > MAX_SOURCE_BYTES {
        let limit = text::size(MAX_SOURCE_BYTES);
        return Err(std::io::Error::other(format!("{} is over the limit of {limit}", file.display())));
    }
    Ok(encoding_rs::UTF_8.decode(&fs_err::read(file)?).0.into_owned())
}

/// The words that start like MAGMA's names. `use magma` stands for the use of any of its modules.
fn in_source(text: &str, language: Language) -> BTreeSet<String> {
    let (tokens, text) = match language {
        Language::C => (&C_TOKEN, text.to_owned()),
        Language::FreeFormFortran => (&FREE_FORM_TOKEN, text.to_ascii_lowercase()),
        Language::FixedFormFortran => (&FIXED_FORM_TOKEN, text.to_ascii_lowercase()),
    };
    let (mut words, mut previous) = (BTreeSet::new(), "");
    for token in tokens.find_iter(text.as_bytes()).filter_map(|token| str::from_utf8(token.as_bytes()).ok()) {
        let word = token.trim_matches(['"', '\'', '<', '>']);
        let is_name =
            word.starts_with("magma") && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match word {
            _ if language != Language::C && previous == "use" && is_module(word) => words.insert("use magma".into()),
            "MAGMA_C_ABS" => words.insert("magma_cabsf".into()),
            "MAGMA_Z_ABS" => words.insert("magma_cabs".into()),
            _ => (is_name && word.contains('_') || word == "magma.h") && words.insert(word.into()),
        };
        previous = token;
    }
    words
}

fn is_module(name: &str) -> bool {
    matches!(name, "magma" | "magma2" | "magma_param" | "magma2_common")
        || name.starts_with("magma") && name.ends_with("fortran")
}

/// gfortran calls a module's procedure `__MODULE_MOD_NAME`.
fn module_of(symbol: &str) -> Option<String> {
    is_module(symbol.strip_prefix("__")?.split_once("_MOD_")?.0).then(|| "use magma".into())
}

fn loaded_at_run_time(file: &Path) -> std::io::Result<Vec<String>> {
    let mut magic = [0; 4];
    fs_err::File::open(file)?.read_exact(&mut magic)?;
    let constants = if magic == *b"\x7fELF" { binary::constants(file)? } else { Vec::new() };
    let whole = LOADED_NAME.find_iter(&constants).filter(|name| constants.get(name.end()) == Some(&0));
    Ok(whole.map(|name| String::from_utf8_lossy(&name.as_bytes()[1..]).into_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbols(text: &str, language: Language) -> (String, bool) {
        let mut imports = Imports::default();
        imports.add_words(&in_source(text, language));
        (text::join(imports.symbols, " "), imports.uses_modules)
    }

    #[test]
    fn calls_count_in_c_and_comments_types_and_other_strings_do_not() {
        let text = "magma_int_t n; // magma_sgemm \\\r\n magma_cgemm\r\n/* magma_zgemm */ char c = '\"';\n\
            puts(\"// magma_dgesv failed\"); magma_dgemm(); dlsym(h, \"magma_dgeev\"); magma_queue_sync(q);\n\
            my_magma_dpotrf(); magma_dsetmatrix(); MAGMA_Z_ABS(z);";
        let expected = "magma_cabs magma_dgeev magma_dgemm magma_queue_sync_internal magma_setmatrix_internal";
        assert_eq!(symbols(text, Language::C), (expected.into(), false));
        assert_eq!(symbols("#include <magma.h>\nmagma_dgemm();", Language::C).0, "magma_dgemm magma_dgemm_v1");
    }

    #[test]
    fn fortran_is_read_in_any_letter_case_and_in_both_forms() {
        let free = "USE :: Magma\nCALL MAGMAF_DGESV_GPU(n) ! magmaf_sgesv_gpu\nbind(C, name='magma_dgemm')";
        assert_eq!(symbols(free, Language::FreeFormFortran), ("magma_dgemm magmaf_dgesv_gpu_".into(), true));
        let fixed = "C     call magmaf_sgesv(n)\r\n      call magmaf_dgesv(n)\r\n* use magma\r\n";
        assert_eq!(symbols(fixed, Language::FixedFormFortran), ("magmaf_dgesv_".into(), false));
    }
}
