//! The libraries that a MAGMA calls, and where they are.

use std::path::{Path, PathBuf};

use magma_info::toolkit::{Runtime, shared_library};

use super::abi::Abi;
use super::flags::Flags;
use super::prefix::{Installation, library_folders};
use super::{Result, variable};

pub struct Dependencies {
    /// MAGMA's own comes first. The system's are left out.
    pub folders: Vec<PathBuf>,
    /// As `-l` takes them: a name, or a colon and a file's name.
    pub libraries: Vec<String>,
}

impl Dependencies {
    pub fn of(magma: &Installation, abi: &Abi, toolkit: &Result<Runtime>) -> Result<Self> {
        let mut extra = Flags::default();
        shlex::Shlex::new(&variable("MAGMA_LIBS").unwrap_or_default()).for_each(|word| extra.add(&word));

        let mut folders = vec![magma.lib.clone()];
        let mut libraries: Vec<&str> =
            extra.libraries.iter().chain(&magma.flags.libraries).map(String::as_str).collect();
        match toolkit {
            _ if abi.backend.is_emulated() => {}
            Ok(toolkit) => {
                folders.extend(toolkit.folders.clone());
                // The runtime goes last, because the others call it.
                libraries.extend(abi.backend.toolkit().libraries.iter().rev());
            }
            Err(error) if magma.is_static => return Err(error.clone()),
            // A shared MAGMA may find its toolkit by its own rpath.
            Err(_) => {}
        }
        if magma.is_static {
            libraries.push("stdc++");
        }
        folders.extend(extra.folders.iter().chain(&magma.flags.folders).cloned());
        folders.extend(variable("MKLROOT").into_iter().flat_map(|root| library_folders(Path::new(&root))));
        // The loader searches the system's folders anyway, and naming them would hide other crates' libraries.
        let folders = folders.iter().filter_map(|folder| folder.canonicalize().ok());
        let folders = unique(folders.filter(|folder| !folder.join("libc.so.6").exists()));

        let spelled = |name: &str| {
            let file = folders.iter().find_map(|folder| shared_library(folder, name));
            file.map_or_else(|| name.to_owned(), |file| format!(":{file}"))
        };
        let libraries =
            unique(libraries.into_iter().filter(|name| !matches!(*name, "magma" | "magma_sparse")).map(spelled));
        Ok(Self { folders, libraries })
    }
}

fn unique<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}
