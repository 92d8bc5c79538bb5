//! The audit of an unpacked package, against its manifest and from the files alone.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;

use super::{Library, Manifest, consumer_files, identity, leaks, linkage, pkg_config, sbom};
use crate::compile::launches;
use crate::platform::Platform;
use crate::platform::binary::{self, Object, Symbols};
use crate::support::{digest, files, tarball, text};
use crate::{Arch, Error, Result};

const REQUIRED: &[&str] = &[
    "include/magma_v2.h",
    "include/magma_config.h",
    "lib/pkgconfig/magma.pc",
    "lib/cmake/MAGMA/MAGMAConfig.cmake",
    "info/licenses/COPYRIGHT",
    "info/recipe/recipe.json",
];
const TOP_FOLDERS: [&str; 3] = ["include", "lib", "info"];
const MOST_PROBLEMS_SHOWN: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// A folder with nothing else in it.
    Alone,
    /// One that may hold other packages' files, and where `install` has set the toolkit's folder.
    Prefix,
}

fn files_to_audit(root: &Path, manifest: &Manifest, place: Place) -> Result<BTreeSet<String>> {
    if place == Place::Alone {
        return Ok(files::list_all(root)?.iter().map(|path| path.display().to_string()).collect());
    }
    // Linkers would take a stray shared library in place of the package's archive.
    let names = manifest.files.keys().map(String::as_str).chain(["lib/libmagma.so"]);
    let is_there = |name: &&str| tarball::confined(Path::new(name)).is_some_and(|path| root.join(path).is_file());
    Ok(names.filter(is_there).map(str::to_owned).collect())
}

/// `build_paths` are known only where the package is made; elsewhere they are told by their shape.
pub(super) fn audit(root: &Path, manifest: &Manifest, build_paths: &[String], place: Place) -> Result<()> {
    let found = files_to_audit(root, manifest, place)?;
    let mut problems = layout(&found, manifest);
    let of_file = |file: &String| {
        let path = root.join(file);
        if place == Place::Prefix && file == pkg_config::PATH {
            let sha256 = digest::of_bytes(pkg_config::as_packed(&String::from_utf8_lossy(&fs_err::read(path)?)));
            let differs = manifest.files.get(file).is_some_and(|record| record.sha256 != sha256);
            return Ok(Vec::from_iter(
                differs.then(|| format!("{file} does not have the SHA-256 that the manifest gives")),
            ));
        }
        let mut problems =
            Vec::from_iter(leaks::find(&path, file, build_paths)?.map(|leak| format!("holds the build path {leak}")));
        if let Some(record) = manifest.files.get(file)
            && (fs_err::metadata(&path)?.len() != record.size || digest::of_file(&path)? != record.sha256)
        {
            problems.push("does not have the size and SHA-256 that the manifest gives".into());
        }
        problems.extend(
            manifest.libraries.iter().filter(|library| library.path == *file).flat_map(|l| library(&path, l, manifest)),
        );
        Ok(problems.into_iter().map(|problem| format!("{file} {problem}")).collect::<Vec<_>>())
    };
    problems.extend(found.par_iter().map(of_file).collect::<Result<Vec<_>>>()?.concat());
    for (extension, is_shared) in [(".a", false), (".so", true)] {
        let paths = manifest.libraries.iter().map(|library| &library.path).filter(|path| path.ends_with(extension));
        // One that is missing or cannot be read has been reported already.
        let each: Vec<_> =
            paths.filter(|path| found.contains(*path)).flat_map(|path| Symbols::of_file(&root.join(path))).collect();
        let all = each.into_iter().reduce(|mut all, more| {
            all.add(more);
            all
        });
        if let Some(symbols) = &all {
            problems.extend(linkage::problems(symbols, is_shared, manifest));
            problems.extend(identity::problems(root, &format!("lib/libmagma{extension}"), symbols, manifest));
        }
    }
    problems.extend(linkage::missing_licenses(manifest));
    if problems.is_empty() {
        return Ok(());
    }
    let more = problems.len().saturating_sub(MOST_PROBLEMS_SHOWN);
    problems.truncate(MOST_PROBLEMS_SHOWN);
    problems.extend((more > 0).then(|| format!("and {more} more")));
    Err(Error::audit(format!("the audit failed:\n  {}", problems.join("\n  ")))
        .with_hint("do not use this package; if you are building it, check your patches and flags"))
}

fn layout(found: &BTreeSet<String>, manifest: &Manifest) -> Vec<String> {
    let libraries = || manifest.libraries.iter().map(|library| library.path.as_str());
    let required = REQUIRED.iter().copied().chain(manifest.fortran.then_some("include/magma.mod"));
    let required = required.chain(manifest.hardened.then_some(sbom::PATH));
    let expected: BTreeSet<_> = manifest.files.keys().map(String::as_str).chain(libraries()).chain(required).collect();
    let mut problems: Vec<_> =
        expected.iter().filter(|file| !found.contains(**file)).map(|file| format!("{file} is missing")).collect();
    for file in found.iter().filter(|file| *file != Manifest::PATH) {
        let is_library = !file.starts_with("info/")
            && file != consumer_files::RUNTIME_SCRIPT
            && (file.ends_with(".a") || file.contains(".so"));
        if !manifest.files.contains_key(file) || is_library && libraries().all(|listed| listed != file) {
            problems.push(format!("{file} is not in the manifest"));
        } else if !TOP_FOLDERS.iter().any(|top| Path::new(file).starts_with(top)) {
            problems.push(format!("{file} is outside include/, lib/ and info/"));
        }
    }
    if !libraries().any(|path| ["lib/libmagma.a", "lib/libmagma.so"].contains(&path)) {
        problems.push("there is no libmagma".into());
    }
    if manifest.archs.is_empty() || manifest.archs.iter().any(|arch| arch.backend() != manifest.backend) {
        problems.push(format!("the manifest's architectures are not those of a {} package", manifest.backend));
    }
    problems
}

fn library(path: &Path, library: &Library, manifest: &Manifest) -> Vec<String> {
    let (mut problems, mut device_objects) = (Vec::new(), 0);
    let outcome = binary::objects(path, |found| {
        device_objects += found.device_code.len();
        if manifest.hardened && library.path.ends_with(".so") {
            problems.extend((!found.full_relro).then(|| "lacks full RELRO".to_owned()));
            problems.extend(found.executable_stack.then(|| "needs an executable stack".to_owned()));
        }
        let member = if found.member.is_empty() { String::new() } else { format!("({}) ", found.member) };
        problems.extend(object(&found, manifest).into_iter().map(|problem| format!("{member}{problem}")));
    });
    match outcome {
        Err(error) => problems.push(format!("cannot be read: {error}")),
        Ok(()) if device_objects != library.device_objects => {
            problems
                .push(format!("holds {device_objects} device objects, and {} were compiled", library.device_objects));
        }
        Ok(()) => {}
    }
    problems
}

fn object(object: &Object, manifest: &Manifest) -> BTreeSet<String> {
    let sorted = |mut archs: Vec<Arch>| {
        archs.sort();
        archs
    };
    let wanted = sorted(manifest.archs.clone());
    let is_wanted = |names: &[String]| {
        let archs = names.iter().map(|name| name.parse()).collect::<Result<_>>();
        archs.is_ok_and(|archs| sorted(archs) == wanted)
    };
    let wrong_code = object.device_code.iter().filter(|names| !is_wanted(names));
    let mut problems: BTreeSet<_> = wrong_code
        .map(|archs| format!("holds code for [{}], not [{}]", text::join(archs, " "), text::join(&wanted, " ")))
        .collect();
    if object.symbols.registers_device_code() && object.device_code.is_empty() {
        problems.insert("has kernels and no device code".into());
    }
    // Releases before 0.2.0, whose manifests list no fixes, checked no launch.
    problems.extend(launches::bypass(&object.symbols, manifest.backend).filter(|_| manifest.fixes.is_some()));
    if !manifest.platform.parse().is_ok_and(|platform: Platform| platform.row().elf_machine == object.machine) {
        problems
            .insert(format!("is for another machine ({} in its header) than {}", object.machine, manifest.platform));
    }
    if object.position_dependent {
        problems.insert("is not position-independent".into());
    }
    let is_relative_to_itself = |entry: &&String| entry.starts_with("$ORIGIN") || entry.starts_with("${ORIGIN}");
    let rpaths = object.search_paths.iter().filter(|entry| !is_relative_to_itself(entry));
    problems.extend(rpaths.map(|entry| format!("has the rpath `{entry}`, which does not start with $ORIGIN")));
    let is_accounted_for = |name: &&String| {
        manifest.runtime_libraries.contains(name) || manifest.files.contains_key(&format!("lib/{name}"))
    };
    let unlisted = object.needed.iter().filter(|name| !is_accounted_for(name) || name.contains('/'));
    problems.extend(unlisted.map(|name| format!("loads {name}, which the manifest does not list by name")));
    problems
}
