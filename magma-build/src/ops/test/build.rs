//! Building the testers against an unpacked package. Their objects come from the cache, and are linked in each run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use super::commands::Command;
use super::compile::{Objects, PRECOMPILED_BYTES, Sources, broken};
use super::linkable::missing_routine;
use crate::compile::SHARED_LIBRARY_REACH;
use crate::ops::smoke::Dependencies;
use crate::platform::binary::Symbols;
use crate::support::context::Context;
use crate::support::runner::{Tool, first_error};
use crate::support::{files, resources};
use crate::toolchain::Toolchain;
use crate::{Event, Manifest, Result, Target};

/// A generous estimate of the disk space for one tester's object and program.
const TESTER_BYTES: u64 = 500_000;

pub(super) struct Job<'a> {
    pub tree: &'a Path,
    pub prefix: &'a Path,
    pub manifest: &'a Manifest,
    pub target: &'a Target,
    pub libraries: &'a Dependencies,
}

/// Why a tester has no program.
pub(super) enum Absent {
    /// The package lacks this routine.
    Lacks(String),
    /// What the compiler or the linker said.
    Broken(String),
}

pub(super) struct Testers {
    pub folder: PathBuf,
    pub library_path: Vec<PathBuf>,
    pub absent: BTreeMap<String, Absent>,
}

impl Job<'_> {
    pub fn build(&self, commands: &[Command], scratch: &Path, context: &Context) -> Result<Testers> {
        let mut libraries = ["lib/libmagma.so", "lib/libmagma.a"].into_iter().map(|name| self.prefix.join(name));
        let library = libraries.find(|file| file.exists()).expect("the audit found a libmagma");
        let defined = Symbols::of_file(&library)?.defined;
        let (mut wanted, mut absent) = (Vec::new(), BTreeMap::new());
        for tester in commands.iter().map(|command| &command.tester).collect::<BTreeSet<_>>() {
            match missing_routine(tester, &fs_err::read(self.tree.join(format!("testing/{tester}.cpp")))?, &defined) {
                Some(routine) => drop(absent.insert(tester.clone(), Absent::Lacks(routine))),
                None => wanted.push(tester),
            }
        }
        let folder = scratch.join("testers");
        if !wanted.is_empty() {
            let bytes = fs_err::metadata(&library)?.len() + PRECOMPILED_BYTES + wanted.len() as u64 * TESTER_BYTES;
            resources::require_disk(scratch, bytes, "MAGMA's testers")?;
            context.events.status(format!("building {} of MAGMA's testers", wanted.len()));
            let (fortran, runtime) = self.fortran(context)?.unzip();
            let toolchain = Toolchain::for_host_files(self.target, self.libraries.compiler.clone(), fortran, context)?;
            let headers = &self.prefix.join("include");
            let sources = Sources { tree: self.tree, headers, manifest: self.manifest, testers: &wanted };
            let objects = sources.compile(&toolchain, &folder, context)?;
            let inputs = self.link_inputs(&objects, &library, runtime, &folder, context)?;
            absent.extend(self.link(&objects, &inputs, &defined, &folder, context)?);
        }
        let ours = [folder.join("bin"), self.prefix.join("lib")];
        let library_path = ours.into_iter().chain(self.libraries.folders.clone()).collect();
        Ok(Testers { folder: folder.join("bin"), library_path, absent })
    }

    /// gfortran, and its runtime library.
    fn fortran(&self, context: &Context) -> Result<Option<(String, PathBuf)>> {
        let compiler = self.target.fortran_compiler.clone().unwrap_or_else(|| "gfortran".into());
        let answer = context.host().answer(&Tool::new(&compiler).arg("-print-file-name=libgfortran.so"))?;
        // If the compiler cannot find the file, it prints the name unchanged.
        let runtime = answer.map(|answer| PathBuf::from(answer.trim())).filter(|path| path.is_absolute());
        if runtime.is_none() {
            let warning = "there is no gfortran, so the testers that need LAPACK's checks are skipped; install it, or set FC to it";
            context.events.warn(warning);
        }
        Ok(runtime.map(|runtime| (compiler, runtime)))
    }

    fn linker(&self, output: &str, folder: &Path) -> Tool {
        // The linker need not find what the toolkit's libraries load from beside them. The loader can.
        let tool = Tool::new(&self.libraries.compiler.path).within(folder);
        tool.args(["-pthread", "-Wl,--allow-shlib-undefined", "-o", output])
    }

    /// Makes the libraries that every tester is linked with, and gives them in the linker's order.
    fn link_inputs(
        &self,
        objects: &Objects,
        library: &Path,
        fortran_runtime: Option<PathBuf>,
        folder: &Path,
        context: &Context,
    ) -> Result<Vec<PathBuf>> {
        let make = |name: &str, tool: Tool| {
            let output = context.host().run(&tool)?;
            output.status.success().then(|| PathBuf::from(name)).ok_or_else(|| broken(name, &output.complaint()))
        };
        let archive =
            |name, members: &[String]| make(name, Tool::new("ar").args(["rcs", name]).args(members).within(folder));
        let (support, utilities) =
            (archive("support.a", &objects.support)?, archive("utilities.a", &objects.utilities)?);
        // The testers of printing compare what they print with these.
        fs_err::create_dir_all(folder.join("bin"))?;
        for file in files::list(&self.tree.join("testing"))? {
            if file.extension().is_some_and(|end| end == "ref") {
                fs_err::copy(self.tree.join("testing").join(&file), folder.join("bin").join(&file))?;
            }
        }
        // MKL's libraries call each other without declaring those dependencies.
        let others = [PathBuf::from("-Wl,--no-as-needed")].into_iter().chain(self.libraries.files.clone());
        let mut magma = library.to_owned();
        // Hundreds of statically linked testers would take gigabytes.
        if magma.extension().is_some_and(|end| end == "a") && fs_err::metadata(library)?.len() < SHARED_LIBRARY_REACH {
            let name = "bin/libmagma-whole.so";
            let link = self.linker(name, folder).args(["-shared", "-Wl,-soname,libmagma-whole.so,--whole-archive"]);
            magma = make(name, link.arg(library).arg("-Wl,--no-whole-archive").args(others.clone()))?;
        }
        Ok([support, magma.clone(), utilities, magma].into_iter().chain(fortran_runtime).chain(others).collect())
    }

    /// Links every tester that compiled, and says why the others have no program.
    fn link(
        &self,
        objects: &Objects,
        inputs: &[PathBuf],
        defined: &BTreeSet<String>,
        folder: &Path,
        context: &Context,
    ) -> Result<BTreeMap<String, Absent>> {
        let (done, started) = (AtomicUsize::new(0), Instant::now());
        let link = |object: &String, tester: &String| {
            let output = context.host().run(&self.linker(&format!("bin/{tester}"), folder).arg(object).args(inputs))?;
            Ok((!output.status.success()).then(|| why_unlinked(&output.stderr, defined)))
        };
        let absence = |(tester, object): (&String, &Result<String, String>)| {
            let absent =
                object.as_ref().map_or_else(|cause| Ok(Some(Absent::Broken(cause.clone()))), |o| link(o, tester));
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            context.events.emit(Event::evenly(done, objects.testers.len(), started.elapsed()));
            absent.map(|absent| Some((tester.clone(), absent?))).transpose()
        };
        context.within_jobs(|| objects.testers.par_iter().filter_map(absence).collect())
    }
}

fn why_unlinked(said: &str, defined: &BTreeSet<String>) -> Absent {
    let undefined = said.split("undefined reference to `").skip(1).filter_map(|rest| rest.split(['\'', '(']).next());
    let mut routines = undefined.filter(|name| name.to_lowercase().starts_with("magma") && !defined.contains(*name));
    match routines.next() {
        Some(routine) => Absent::Lacks(routine.to_owned()),
        None => Absent::Broken(first_error(said).unwrap_or_default()),
    }
}
