//! The linker's directives.

use std::path::{Path, PathBuf};

use crate::abi::{Abi, Backend};
use crate::flags::Flags;
use crate::locate::{Installation, library_folders};
use crate::toolkit::{Toolkit, entries};
use crate::{Result, fresh_folder, variable};

/// Emits the directives, and gives the folders that a program needs when it starts.
pub fn emit(magma: &Installation, abi: &Abi, toolkit: &Result<Toolkit>) -> Result<Vec<PathBuf>> {
    let mut extra = Flags::default();
    shlex::Shlex::new(&variable("MAGMA_LIBS").unwrap_or_default()).for_each(|word| extra.add(&word));

    let mut folders = vec![magma.lib.clone()];
    let mut libraries: Vec<&str> = extra.libraries.iter().chain(&magma.flags.libraries).map(String::as_str).collect();
    match toolkit {
        _ if abi.backend == Backend::Cpu => {}
        Ok(toolkit) => {
            folders.push(toolkit.lib.clone());
            folders.extend(toolkit.math_lib.clone());
            libraries.extend(abi.backend.libraries());
        }
        Err(error) if magma.is_static => return Err(error.clone()),
        // A shared MAGMA may find its toolkit by its own rpath.
        Err(error) => error.lines().for_each(|line| println!("cargo::warning={line}")),
    }
    if magma.is_static {
        libraries.push("stdc++");
    }
    folders.extend(extra.folders.iter().chain(&magma.flags.folders).cloned());
    folders.extend(variable("MKLROOT").into_iter().flat_map(|root| library_folders(Path::new(&root))));
    // The system's own folders need no help, and would hide other crates' libraries.
    let folders = folders.iter().filter_map(|folder| folder.canonicalize().ok());
    let folders = unique(folders.filter(|folder| !folder.join("libc.so.6").exists()));

    // `cargo run` and `cargo test` give the loader only those search paths that lie under target/.
    // Links to whole folders keep `$ORIGIN` working, and what rocBLAS and MKL load from beside them.
    let links = fresh_folder("search")?;
    for (index, folder) in folders.iter().enumerate() {
        let link = links.join(index.to_string());
        std::os::unix::fs::symlink(folder, &link).map_err(|error| format!("{}: {error}", link.display()))?;
        println!("cargo::rustc-link-search=native={}", link.display());
    }
    if libraries.contains(&"mkl_core") {
        println!("cargo::rustc-cfg=magma_mkl");
    }
    // Bundling would copy hundreds of megabytes into the rlib.
    println!("cargo::rustc-link-lib={}=magma", if magma.is_static { "static:-bundle" } else { "dylib" });
    for name in unique(libraries.into_iter().filter(|name| !matches!(*name, "magma" | "magma_sparse"))) {
        let file = name.strip_prefix(':').map(str::to_owned);
        match file.or_else(|| folders.iter().find_map(|folder| shared_library(folder, name))) {
            Some(file) => println!("cargo::rustc-link-lib=dylib:+verbatim={file}"),
            None => println!("cargo::rustc-link-lib=dylib={name}"),
        }
    }
    Ok(folders)
}

/// The file name of a shared library; Python's wheels have only the versioned one.
pub fn shared_library(folder: &Path, name: &str) -> Option<String> {
    let plain = format!("lib{name}.so");
    let mut files = entries(folder).into_iter().filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
    files.find(|file| file.strip_prefix(&plain).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

fn unique<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

/// The GPU tests look routines up by name, since a subset of MAGMA may lack any of them. This makes
/// the linker keep and export those that exist. It does not reach dependents.
pub fn export_to_tests() {
    for symbol in include_str!("../tests/smoke-symbols.txt").split_whitespace() {
        println!("cargo::rustc-link-arg-tests=-Wl,--undefined={symbol}");
    }
    println!("cargo::rustc-link-arg-tests=-rdynamic");
}
