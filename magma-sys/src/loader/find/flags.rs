//! What a MAGMA's `magma.pc` says.

use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Flags {
    pub defines: Vec<String>,
    pub folders: Vec<PathBuf>,
    pub libraries: Vec<String>,
    /// The variable `toolkit`, which magma-build's packages have.
    pub toolkit: Option<PathBuf>,
}

impl Flags {
    /// Reads the file, if there is one. The crates `pkg-config` and `pkgconf` only run the program pkg-config, which a
    /// machine that just loads MAGMA need not have.
    pub fn from_file(path: &Path, is_static: bool) -> Self {
        let mut flags = Self::default();
        let here = path.parent().unwrap_or(path).to_string_lossy();
        let mut variables = vec![("pcfiledir", here.replace(' ', "\\ "))];
        let text = std::fs::read_to_string(path).unwrap_or_default();
        for line in text.lines() {
            let Some(at) = line.find([':', '=']) else { continue };
            let expand = |value: String, (name, text): &(&str, String)| value.replace(&format!("${{{name}}}"), text);
            let (key, value) = (line[..at].trim(), variables.iter().fold(line[at + 1..].trim().to_owned(), expand));
            if line[at..].starts_with('=') {
                flags.toolkit = if key == "toolkit" { Some(value.clone().into()) } else { flags.toolkit };
                variables.push((key, value));
            } else if matches!(key, "Cflags" | "Libs") || key == "Libs.private" && is_static {
                shlex::Shlex::new(&value).for_each(|word| flags.add(&word));
            }
        }
        flags
    }

    /// Takes in one compiler or linker argument.
    pub fn add(&mut self, word: &str) {
        let word = word.strip_prefix("-Wl,").filter(|rest| rest.starts_with("-l")).unwrap_or(word);
        match word.split_at_checked(2) {
            Some(("-D", define)) => self.defines.extend(define.split('=').next().map(str::to_owned)),
            Some(("-L", folder)) => self.folders.push(folder.into()),
            Some(("-l", name)) => self.libraries.push(name.to_owned()),
            _ if word == "-fopenmp" => self.libraries.push("gomp".into()),
            _ if word.starts_with('/') => self.add_file(Path::new(word)),
            _ => {}
        }
    }

    /// MAGMA's own CMake writes absolute paths, which are valid only on the machine that built it.
    pub fn add_file(&mut self, file: &Path) {
        let name = file.file_name().and_then(|name| name.to_str()?.strip_prefix("lib")?.split('.').next());
        if let Some(name) = name {
            self.libraries.push(name.to_owned());
            self.folders.extend(file.parent().map(Path::to_owned));
        }
    }
}
