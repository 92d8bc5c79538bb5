//! Installing pinned wheels into the cache, through pip as the machine has it set up.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use crate::spec::data::{Wheel, WheelSet};
use crate::support::cache::{Area, Cache};
use crate::support::context::Context;
use crate::support::option_names::OFFLINE;
use crate::support::runner::Tool;
use crate::support::shell::words;
use crate::support::{digest, files, resources, tarball, text};
use crate::{Cancel, Error, ErrorKind, Event, Result};

/// The size of each installed file, by which a damaged installation is noticed.
const INVENTORY: &str = "inventory.json";
/// The wheels, their unpacked files, and some to spare.
const DISK_PER_DOWNLOADED_BYTE: u64 = 4;
/// An older pip, such as RHEL 8's, will not even download a wheel for a newer Python or glibc than its own.
const OLDEST_PIP: u32 = 21;
/// What such a pip fetches to do its work: the last that runs on Python 3.6.
const NEWER_PIP: (&str, &str) = (
    "pip-21.3.1-py3-none-any.whl",
    "pip==21.3.1 --hash=sha256:deaf32dcd9ab821e359cd8330786bcd077604b5c5730c0b096eda46f95c24a2d",
);

fn name(set: &WheelSet) -> String {
    let pins = digest::of_fields(set.wheels.iter().map(|wheel| &wheel.sha256));
    format!("{}-{}", set.title.to_lowercase().replace(' ', "-"), &pins[..8])
}

/// The set's root, if it is installed and whole.
pub(super) fn installed(set: &WheelSet, cache: &Cache) -> Option<PathBuf> {
    let folder = cache.area(Area::Toolchains).join(name(set));
    let sizes: BTreeMap<PathBuf, u64> = serde_json::from_slice(&std::fs::read(folder.join(INVENTORY)).ok()?).ok()?;
    let is_whole =
        sizes.iter().all(|(file, size)| folder.join(file).metadata().is_ok_and(|found| found.len() == *size));
    is_whole.then(|| folder.join(&set.root).components().collect())
}

pub(super) fn install(set: &WheelSet, context: &Context) -> Result<PathBuf> {
    let toolchains = context.cache.area(Area::Toolchains);
    // Beside the folder, which several caches may share.
    let lock = crate::support::cache::Lock::open(&toolchains.join(format!(".{}.lock", name(set))));
    let _only_installer = match installed(set, &context.cache) {
        Some(root) => return Ok(root),
        None => lock?.exclusive(&context.cancel)?,
    };
    if let Some(root) = installed(set, &context.cache) {
        return Ok(root);
    }
    if context.offline {
        return Err(Error::toolchain(format!("{} is not installed, and {OFFLINE} forbids downloading it", set.title))
            .with_hint(format!("build once without {OFFLINE}, or install it yourself")));
    }
    let staging = toolchains.join(format!(".{}.partial", name(set)));
    files::remove_folder(&staging)?;
    let bytes = set.wheels.iter().map(|wheel| wheel.bytes).sum();
    resources::require_disk(&toolchains, bytes * DISK_PER_DOWNLOADED_BYTE, &format!("installing {}", set.title))?;
    context.events.emit(Event::Download { what: set.title.clone(), bytes: Some(bytes), license: set.license.clone() });

    let folder = toolchains.join(name(set));
    let outcome = download_and_unpack(set, &staging, context).and_then(|tree| {
        add_development_links(&tree.join(&set.root))?;
        write_inventory(&tree)?;
        files::remove_folder(&folder)?;
        Ok(fs_err::rename(tree, &folder)?)
    });
    files::remove_folder(&staging)?;
    outcome.map(|()| folder.join(&set.root).components().collect())
}

/// How pip is started, and its major version.
fn pip(context: &Context) -> Result<Option<(Tool, Option<u32>)>> {
    for pip in [Tool::new("python3").args(["-m", "pip"]), Tool::new("pip3"), Tool::new("pip")] {
        // Such as "pip 9.0.3 from /usr/lib/python3.6/site-packages (python 3.6)".
        if let Some(banner) = context.host().answer(&pip.clone().arg("--version"))? {
            return Ok(Some((pip, banner.split([' ', '.']).nth(1).and_then(|major| major.parse().ok()))));
        }
    }
    Ok(None)
}

fn download_and_unpack(set: &WheelSet, staging: &Path, context: &Context) -> Result<PathBuf> {
    let (mut pip, major) = pip(context)?.ok_or_else(|| {
        Error::toolchain(format!("installing {} needs pip", set.title)).with_hint("install Python's pip (python3-pip)")
    })?;
    let (requirements, wheels, tree) = (staging.join("requirements.txt"), staging.join("wheels"), staging.join("tree"));
    let download = |pip: &Tool, pins: &str, flags: &[String], into: &Path| {
        files::write(&requirements, pins)?;
        let download = pip
            .clone()
            .args(["download", "--quiet", "--no-input", "--no-deps", "--no-cache-dir", "--only-binary=:all:"])
            .args(flags)
            .args(["--require-hashes", "--requirement"])
            .arg(&requirements)
            .arg("--dest")
            .arg(into)
            // The system's temporary folder is often too small for these.
            .env("TMPDIR", staging)
            .env("PIP_REQUIRE_VIRTUALENV", "0");
        let output = context.host().run(&download)?;
        let message = format!("pip could not download {}: {}", set.title, output.complaint());
        output.status.success().then_some(()).ok_or_else(|| {
            Error::new(ErrorKind::Network, message)
                .with_hint("check that pip reaches its index, or install the tool yourself")
        })
    };
    if major.is_some_and(|major| major < OLDEST_PIP) {
        download(&pip, NEWER_PIP.1, &[], staging)?;
        pip = Tool::new("python3").arg(staging.join(NEWER_PIP.0).join("pip"));
    }
    // With the tags named, pip takes another platform's wheel, or one whose tag it does not know.
    let tags: BTreeSet<_> = set.wheels.iter().map(|wheel| format!("--platform={}", wheel.tag)).collect();
    let pin = |wheel: &Wheel| format!("{}=={} --hash=sha256:{}\n", wheel.name, wheel.version, wheel.sha256);
    download(&pip, &text::join(set.wheels.iter().map(pin), ""), &words![..tags, "--python-version=312"], &wheels)?;
    for wheel in files::list(&wheels)? {
        unpack(&wheels.join(wheel), &tree, &context.cancel)?;
    }
    Ok(tree)
}

/// Not `pip install --target`, which drops what a wheel keeps in `lib/`, and whose layout differs
/// between Pythons.
fn unpack(wheel: &Path, tree: &Path, cancel: &Cancel) -> Result<()> {
    let mut archive = zip::ZipArchive::new(BufReader::new(fs_err::File::open(wheel)?)).map_err(io::Error::from)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(io::Error::from)?;
        let Some(name) = entry.enclosed_name().filter(|_| entry.is_file()) else { continue };
        let name = name.to_string_lossy().into_owned();
        let path = match name.split_once(".data/").and_then(|(_, rest)| rest.split_once('/')) {
            Some(("scripts", file)) => tree.join("bin").join(file),
            Some((_, file)) => tree.join(file),
            None => tree.join(&name),
        };
        let executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
        // Wheels of one set may bring the same file.
        if !path.exists() {
            tarball::extract_file(&mut cancel.guard(entry), executable, &path)?;
        }
    }
    Ok(())
}

/// Wheels cannot hold links, so they lack the `lib64` and the unversioned names that linkers use.
fn add_development_links(root: &Path) -> Result<()> {
    let lib = root.join("lib");
    let Ok(entries) = std::fs::read_dir(&lib) else { return Ok(()) };
    let versioned = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let links = versioned.filter_map(|file| Some((lib.join(format!("{}.so", file.split_once(".so.")?.0)), file)));
    for (link, original) in links.chain([(root.join("lib64"), "lib".to_owned())]).collect::<Vec<_>>() {
        if !link.exists() {
            fs_err::os::unix::fs::symlink(original, link)?;
        }
    }
    Ok(())
}

fn write_inventory(tree: &Path) -> Result<()> {
    let size = |file: PathBuf| Ok((file.clone(), fs_err::metadata(tree.join(file))?.len()));
    let sizes = files::list(tree)?.into_iter().map(size).collect::<Result<BTreeMap<_, _>>>()?;
    Ok(fs_err::write(tree.join(INVENTORY), serde_json::to_vec(&sizes).map_err(io::Error::other)?)?)
}
