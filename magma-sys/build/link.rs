//! The linker's directives.

use std::path::PathBuf;

use magma_info::toolkit::Runtime;

use crate::find::abi::Abi;
use crate::find::dependencies::Dependencies;
use crate::find::prefix::Installation;
use crate::{Result, fresh_folder};

/// Emits the directives, and gives the folders that a program needs when it starts.
pub fn emit(magma: &Installation, abi: &Abi, toolkit: &Result<Runtime>) -> Result<Vec<PathBuf>> {
    if let Err(error) = toolkit
        && !magma.is_static
        && !abi.backend.is_emulated()
    {
        error.lines().for_each(|line| println!("cargo::warning={line}"));
    }
    let Dependencies { folders, libraries } = Dependencies::of(magma, abi, toolkit)?;

    // `cargo run` and `cargo test` give the loader only those search paths that lie under target/.
    // Symbolic links to whole folders keep `$ORIGIN` working, and let rocBLAS and MKL find the files that lie beside
    // them.
    let links = fresh_folder("search")?;
    for (index, folder) in folders.iter().enumerate() {
        let link = links.join(index.to_string());
        std::os::unix::fs::symlink(folder, &link).map_err(|error| format!("{}: {error}", link.display()))?;
        println!("cargo::rustc-link-search=native={}", link.display());
    }
    if libraries.iter().any(|name| name == "mkl_core" || name.starts_with(":libmkl_core.so")) {
        println!("cargo::rustc-cfg=magma_mkl");
    }
    // Bundling would copy hundreds of megabytes into the rlib.
    println!("cargo::rustc-link-lib={}=magma", if magma.is_static { "static:-bundle" } else { "dylib" });
    for name in libraries {
        match name.strip_prefix(':') {
            Some(file) => println!("cargo::rustc-link-lib=dylib:+verbatim={file}"),
            None => println!("cargo::rustc-link-lib=dylib={name}"),
        }
    }
    Ok(folders)
}

/// The GPU tests look routines up by name, since a subset of MAGMA may lack any of them. This makes
/// the linker keep and export those that exist. It does not reach dependents.
pub fn export_to_tests() {
    for symbol in include_str!("../tests/smoke-symbols.txt").split_whitespace() {
        println!("cargo::rustc-link-arg-tests=-Wl,--undefined={symbol}");
    }
    println!("cargo::rustc-link-arg-tests=-rdynamic");
}
