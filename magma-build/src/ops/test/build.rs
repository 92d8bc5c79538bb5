//! Building the testers against an unpacked package.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::commands::Command;
use super::linkable::{UTILITIES, missing_routine};
use crate::compile::SHARED_LIBRARY_REACH;
use crate::ops::smoke::Dependencies;
use crate::platform::binary::Symbols;
use crate::steps::cmake_child::Project;
use crate::support::cache::Area;
use crate::support::context::Context;
use crate::support::runner::first_error;
use crate::support::shell::words;
use crate::support::{files, resources, text};
use crate::toolchain::{self, BuildTools, vendor};
use crate::{Error, ErrorKind, Event, Manifest, Result, Target};

/// A tester's object and program, with room to spare.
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
    pub fn build(&self, commands: &[Command], program: &Path, scratch: &Path, context: &Context) -> Result<Testers> {
        let library =
            ["libmagma.so", "libmagma.a"].into_iter().find(|name| self.prefix.join("lib").join(name).exists());
        let library = library.expect("the audit found a libmagma");
        let defined = Symbols::of_file(&self.prefix.join("lib").join(library))?.defined;
        let (mut wanted, mut absent) = (Vec::new(), BTreeMap::new());
        for tester in commands.iter().map(|command| &command.tester).collect::<BTreeSet<_>>() {
            match missing_routine(tester, &fs_err::read(self.tree.join(format!("testing/{tester}.cpp")))?, &defined) {
                Some(routine) => drop(absent.insert(tester.clone(), Absent::Lacks(routine))),
                None => wanted.push(tester),
            }
        }
        let (source, built) = (scratch.join("testers"), scratch.join("build"));
        let folder = built.join("bin");
        if !wanted.is_empty() {
            let project = self.set_up(&source, scratch, library, &wanted, context)?;
            let failures = run(project, program, wanted.len(), context)?;
            let unbuilt: Vec<_> = wanted.into_iter().filter(|tester| !folder.join(tester).exists()).collect();
            for tester in unbuilt {
                absent.insert(tester.clone(), why_absent(tester, &failures, &defined, context)?);
            }
            if !built.join("has-fortran").exists() {
                context.events.warn("there is no Fortran compiler, so the testers that need LAPACK's checks are skipped; install gfortran");
            }
        }
        let ours = [folder.clone(), self.prefix.join("lib")];
        Ok(Testers { folder, library_path: ours.into_iter().chain(self.libraries.folders.clone()).collect(), absent })
    }

    /// The project reaches everything through links, so that no path of the user's passes through CMake's lists.
    fn set_up(
        &self,
        source: &Path,
        out: &Path,
        library: &str,
        testers: &[&String],
        context: &Context,
    ) -> Result<Project> {
        let (runner, manifest, backend) = (context.host(), self.manifest, self.manifest.backend);
        let toolkit = toolchain::locate(self.target, &runner, &context.cache)?;
        let toolkit = toolkit.map_or_else(|| toolchain::provision(self.target, &runner, context), Ok)?;
        let library_bytes = fs_err::metadata(self.prefix.join("lib").join(library))?.len();
        resources::require_disk(out, library_bytes + testers.len() as u64 * TESTER_BYTES, "MAGMA's testers")?;

        files::write(&source.join("CMakeLists.txt"), include_str!("../../../cmake/testers/CMakeLists.txt"))?;
        files::write(&source.join("testers.txt"), text::join(testers, "\n"))?;
        let (include, math) = (&toolkit.layout.include, &toolkit.layout.math_include);
        let math = math.as_ref().unwrap_or(include);
        for (name, original) in [
            ("magma", self.tree),
            ("package", self.prefix),
            ("toolkit-include", include),
            ("toolkit-math-include", math),
        ] {
            symlink(original, source.join(name))?;
        }
        let mut links = Vec::new();
        for (number, library) in self.libraries.files.iter().enumerate() {
            let extension = if library.extension().is_some_and(|end| end == "a") { "a" } else { "so" };
            links.push(format!("library-{number}.{extension}"));
            symlink(library, source.join(&links[number]))?;
        }
        files::write(&source.join("libraries.txt"), links.join("\n"))?;

        let facts = vendor(backend).facts();
        let links_shared = library.ends_with(".a") && library_bytes < SHARED_LIBRARY_REACH;
        let definitions = [
            (
                "DEFINITIONS",
                words![
                    "ADD_",
                    ..facts.header_macros,
                    ..vendor(backend).macros(toolkit.version, self.target.recipe.magma_version)
                ]
                .join(";"),
            ),
            ("INTEGER_BITS", manifest.integer_bits.to_string()),
            ("LIBRARY", library.to_owned()),
            ("LINK_SHARED", links_shared.to_string()),
            ("SOURCE_LIST", facts.source_list.to_owned()),
            ("UTILITIES", text::join(UTILITIES.iter().filter(|file| self.tree.join(file).exists()), ";")),
        ];
        let definitions = definitions.map(|(name, value)| (name.to_owned(), value)).into();
        Ok(Project {
            source: source.to_owned(),
            out: out.to_owned(),
            cxx: self.libraries.compiler.clone(),
            definitions,
        })
    }
}

/// Builds all that can be built, and gives all that the tools printed.
fn run(project: Project, program: &Path, testers: usize, context: &Context) -> Result<String> {
    let runner = context.host();
    let command = project.command(program, &BuildTools::prepare(&runner, context)?, context.jobs.size())?;
    context.events.status(format!("building {testers} of MAGMA's testers"));
    let started = Instant::now();
    let output = runner.stream(&command, |line| {
        let counts = line.strip_prefix('[').and_then(|line| line.split_once(']')?.0.split_once('/'));
        if let Some((Ok(done), Ok(total))) = counts.map(|(done, total)| (done.parse(), total.parse())) {
            context.events.emit(Event::evenly(done, total, started.elapsed()));
        }
        Ok(())
    })?;
    context.events.emit(Event::evenly(1, 1, started.elapsed()));
    Ok(output.stdout + &output.stderr)
}

/// A failure that is not the tester's own would fail every tester, so it is an error.
fn why_absent(tester: &str, printed: &str, defined: &BTreeSet<String>, context: &Context) -> Result<Absent> {
    let is_its = |output: &str| output == format!("bin/{tester}") || output.ends_with(&format!("/{tester}.cpp.o"));
    let mut failures = printed.split("FAILED: ").skip(1);
    let Some(failure) = failures.find(|text| text.lines().next().unwrap_or_default().split(' ').any(is_its)) else {
        let log = context.cache.area(Area::Logs).join("testers.log");
        files::write(&log, printed)?;
        let cause = first_error(printed.split_once("FAILED: ").map_or(printed, |(_, rest)| rest)).unwrap_or_default();
        return Err(Error::new(ErrorKind::Compile, format!("MAGMA's testers cannot be built: {cause}"))
            .with_hint("check CXX, FC and --toolkit; the toolkit needs its headers, and the package its LAPACK")
            .with_log(&log));
    };
    let undefined = failure.split("undefined reference to `").skip(1).filter_map(|rest| rest.split(['\'', '(']).next());
    let mut routines = undefined.filter(|name| name.to_lowercase().starts_with("magma") && !defined.contains(*name));
    Ok(match routines.next() {
        Some(routine) => Absent::Lacks(routine.to_owned()),
        // Ninja's first two lines are the output's name and the command.
        None => Absent::Broken(first_error(failure.splitn(3, '\n').last().unwrap_or(failure)).unwrap_or_default()),
    })
}
