//! Laying out a package's files around its libraries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::contents::license_path;
use super::manifest::{FileRecord, Library, Manifest};
use super::{Contents, consumer_files, recipe, sbom};
use crate::Result;
use crate::support::{digest, files};

/// For a tree that lacks its own.
const COPYRIGHT: &str = include_str!("../../licenses/MAGMA-COPYRIGHT");

/// Spack's recipe installs these too, and some of its packages include them.
const INTERNAL_HEADERS: [&str; 4] =
    ["control/magma_internal.h", "control/magma_threadsetting.h", "control/pthread_barrier.h", "magmablas/atomics.cuh"];

/// `stage` holds the libraries already.
pub(super) fn stage(contents: &Contents, stage: &Path) -> Result<Manifest> {
    copy_headers(contents, &stage.join("include"))?;
    let copyright = std::fs::read(contents.tree.root.join("COPYRIGHT")).unwrap_or_else(|_| COPYRIGHT.into());
    files::write(&stage.join("info/licenses/COPYRIGHT"), copyright)?;
    for (archive, text) in &contents.libraries.embedded {
        files::write(&stage.join(license_path(archive)), text)?;
    }
    consumer_files::write(contents, stage)?;
    recipe::write(contents, stage)?;
    sbom::write(contents, stage)?;
    let manifest = manifest(contents, stage)?;
    files::write_json(&stage.join(Manifest::PATH), &manifest)?;
    Ok(manifest)
}

fn copy_headers(contents: &Contents, include: &Path) -> Result<()> {
    let (toolchain, root) = (contents.toolchain, &contents.tree.root);
    let sparse =
        contents.libraries.has_sparse().then(|| root.join(toolchain.vendor.facts().sparse_folder).join("include"));
    for folder in [root.join("include")].into_iter().chain(sparse) {
        for header in files::list(&folder)?.into_iter().filter(|file| file.extension().is_some_and(|end| end == "h")) {
            files::write(&include.join(&header), fs_err::read(folder.join(&header))?)?;
        }
    }
    for path in INTERNAL_HEADERS.iter().map(|name| root.join(name)).filter(|path| path.is_file()) {
        fs_err::write(include.join(path.file_name().unwrap_or_default()), fs_err::read(&path)?)?;
    }
    // magma_lapack.h reads this one first, and needs the configuration's choice of Fortran names.
    files::write(&include.join("magma_mangling_cmake.h"), "#include \"magma_config.h\"\n")?;
    let loaded: Vec<_> = contents.libraries.loaded.iter().cloned().collect();
    Ok(files::write(&include.join("magma_config.h"), toolchain.installed_config_header(&loaded))?)
}

fn manifest(contents: &Contents, stage: &Path) -> Result<Manifest> {
    let (inputs, libraries, recipe) = (contents.inputs, contents.libraries, &contents.inputs.recipe);
    let record = |file: PathBuf| {
        let path = stage.join(&file);
        Ok((
            file.display().to_string(),
            FileRecord { size: fs_err::metadata(&path)?.len(), sha256: digest::of_file(&path)? },
        ))
    };
    let library = |(path, device_objects): &(PathBuf, usize)| Library {
        path: path.strip_prefix(stage).unwrap_or(path).display().to_string(),
        device_objects: *device_objects,
    };
    let info = inputs.build_info();
    Ok(Manifest {
        format: Manifest::FORMAT,
        name: info.name,
        magma_version: info.magma_version,
        platform: info.platform,
        backend: recipe.backend,
        toolkit_version: info.toolkit_version,
        archs: recipe.archs.clone(),
        build_number: info.build_number,
        routines: info.routines,
        patches: Some(info.patches),
        fixes: Some(info.fixes),
        integer_bits: info.integer_bits,
        openmp: recipe.openmp,
        fortran: recipe.fortran,
        slim: recipe.slim,
        blas: recipe.blas.clone(),
        needs_lapack: libraries.needs_lapack,
        tools: inputs.tool_versions.clone(),
        inputs: inputs.digest(),
        declared_inputs: Some(inputs.declared_digest()),
        libraries: libraries.files.iter().map(library).collect(),
        link_libraries: [libraries.searched.as_slice(), &libraries.of_compiler].concat(),
        embedded: libraries.embedded.keys().map(|archive| (archive.clone(), license_path(archive))).collect(),
        runtime_libraries: libraries.loaded.iter().cloned().collect(),
        hardened: true,
        requires: newest_versions(&libraries.versions),
        files: files::list(stage)?.into_par_iter().map(record).collect::<Result<_>>()?,
    })
}

fn newest_versions(versions: &BTreeSet<String>) -> BTreeMap<String, String> {
    let numbers =
        |version: &str| version.split('.').map(|number| number.parse::<u32>().ok()).collect::<Option<Vec<_>>>();
    let newest = |library: &str| {
        let needed = versions.iter().filter_map(|name| name.strip_prefix(library)?.strip_prefix('_'));
        let newest = needed.filter_map(|version| Some((numbers(version)?, version))).max()?;
        Some((library.to_owned(), newest.1.to_owned()))
    };
    ["GLIBC", "GLIBCXX", "CXXABI"].into_iter().filter_map(newest).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_are_compared_as_numbers() {
        let versions =
            ["GLIBC_2.4", "GLIBC_2.34", "GLIBC_PRIVATE", "GLIBCXX_3.4.9", "libcudart.so.13"].map(String::from);
        let newest = super::newest_versions(&versions.into());
        assert_eq!(newest, [("GLIBC".into(), "2.34".into()), ("GLIBCXX".into(), "3.4.9".into())].into());
    }
}
