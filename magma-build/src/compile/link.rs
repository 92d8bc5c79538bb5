//! Linking the objects into libraries. A trial link also shows that a static library has no undefined symbol.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::launches;
use super::unit::Unit;
use crate::inputs::Role;
use crate::platform::binary::{self, Symbols};
use crate::spec::{Backend, Format, Target, is_plain, python};
use crate::steps::graph::Graph;
use crate::steps::step::{Step, StepKind, display};
use crate::support::files;
use crate::support::option_names::ROUTINES;
use crate::support::shell::{Script, words};
use crate::support::text;
use crate::toolchain::{Toolchain, link_name};
use crate::{Error, Result};

/// Code reaches its data through 32-bit offsets, and device code lies between the two.
pub(crate) const SHARED_LIBRARY_REACH: u64 = 2_000_000_000;

const OF_COMPILER: [&str; 3] = ["stdc++", "m", "pthread"];

/// What the compile stage gives.
pub(crate) struct Libraries {
    /// Each library, with the number of its objects that register device code.
    pub files: Vec<(PathBuf, usize)>,
    /// What to link after the static libraries, as `-l` takes it: those that must be found, and
    /// those that come with the compiler.
    pub searched: Vec<String>,
    pub of_compiler: Vec<String>,
    /// The shared libraries that a program with this MAGMA loads.
    pub loaded: BTreeSet<String>,
    /// The symbol versions that it needs of them.
    pub versions: BTreeSet<String>,
    pub needs_lapack: bool,
    /// The licence of each static library that is now part of a shared one, by its file name.
    pub embedded: BTreeMap<String, Vec<u8>>,
}

impl Libraries {
    pub fn has_sparse(&self) -> bool {
        self.files.iter().any(|(path, _)| path.file_stem().is_some_and(|stem| stem == "libmagma_sparse"))
    }
}

/// The objects of one library.
struct Part {
    name: &'static str,
    objects: Vec<String>,
    lapack_callers: Vec<String>,
    symbols: Symbols,
    with_device_code: usize,
    bytes: u64,
}

impl Part {
    fn gather<'a>(
        name: &'static str,
        units: impl Iterator<Item = &'a Unit>,
        backend: Backend,
        folder: &Path,
    ) -> Result<Self> {
        let mut part = Self {
            name,
            objects: Vec::new(),
            lapack_callers: Vec::new(),
            symbols: Symbols::default(),
            with_device_code: 0,
            bytes: 0,
        };
        for unit in units {
            let path = folder.join(unit.object());
            let symbols = Symbols::of_file(&path)?;
            // The objects are checked here, because the audit cannot tell them apart once they are in a shared library.
            if let Some(problem) = launches::bypass(&symbols, backend) {
                return Err(Error::audit(format!("{} {problem}", display(&unit.source)))
                    .with_hint("check your device flags, or use a toolkit that this release of magma-build supports"));
            }
            part.with_device_code += usize::from(symbols.registers_device_code());
            part.bytes += fs_err::metadata(path)?.len();
            part.lapack_callers.extend(symbols.undefined.iter().any(|name| is_lapack(name)).then(|| unit.object()));
            part.symbols.add(symbols);
            part.objects.push(unit.object());
        }
        files::write(&folder.join(part.list()), part.objects.join("\n"))?;
        Ok(part)
    }

    /// Stands in for `parts` in a trial link that they are too large for. Its one small object refers to every symbol
    /// that they use and do not define.
    fn imports_of(parts: [&Self; 2], toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<Self> {
        const SOURCE: &str = "generated/magma_imports.cpp";
        let mut symbols = Symbols::default();
        parts.iter().for_each(|part| symbols.add(part.symbols.clone()));
        files::write(&folder.join(SOURCE), references(&symbols))?;
        let unit = super::sources::unit(SOURCE, false, false, folder)?;
        let (object, depfile) = (unit.object(), unit.output("d"));
        let compile = words![toolchain.cxx(), "-fPIC", "-w", "-MD", "-MF", depfile, "-c", SOURCE, "-o", object];
        let step = unit.step(StepKind::Host, "host", Script::of(&compile));
        graph.make(&[vec![step.reporting(&depfile).making(object)]])?;
        Self::gather("magma_imports", [unit].iter(), toolchain.target.backend(), folder)
    }

    fn list(&self) -> String {
        format!("obj/{}.txt", self.name)
    }

    fn lapack_imports(&self) -> impl Iterator<Item = &String> {
        self.symbols.undefined.difference(&self.symbols.defined).filter(|name| is_lapack(name))
    }

    /// Renames the objects' calls, for a LAPACK with names of its own. The compiled steps then serve any LAPACK.
    fn renaming(&self, toolchain: &Toolchain, folder: &Path) -> Result<Script> {
        let pairs =
            self.lapack_imports().filter_map(|name| Some(format!("{name} {}\n", toolchain.lapack.renamed(name)?)));
        let (pairs, table) = (pairs.collect::<String>(), format!("obj/{}.renamed.txt", self.name));
        if pairs.is_empty() {
            return Ok(Script::default());
        }
        files::write(&folder.join(&table), pairs)?;
        let rename = |script: Script, object: &String| {
            script.then(&[&toolchain.binutil("objcopy"), &format!("--redefine-syms={table}"), object])
        };
        Ok(self.lapack_callers.iter().fold(Script::default(), rename))
    }

    fn archive(&self, toolchain: &Toolchain) -> Step {
        let library = format!("stage/lib/lib{}.a", self.name);
        // `q` keeps two members of one name, and `D` leaves out dates and owners.
        let script = Script::of(&[&toolchain.binutil("ar"), "qcsD", &library, &format!("@{}", self.list())]);
        Step::new(StepKind::Link, Role::Link, &format!("lib{}.a", self.name), "archive", script).making(library)
    }

    fn shared_path(&self, toolchain: &Toolchain) -> String {
        format!("{}/lib{}.so", shared_folder(toolchain), self.name)
    }

    /// `-z defs` makes any undefined symbol an error. A static package is linked too, as a proof
    /// only, and without LAPACK, which need not be installed for it.
    fn shared(&self, toolchain: &Toolchain, dense: Option<&Part>, folder: &Path) -> Result<Step> {
        let recipe = &toolchain.target.recipe;
        let (file, library) = (format!("lib{}.so", self.name), self.shared_path(toolchain));
        let lapack = match self.lapack_imports().next() {
            Some(_) if recipe.shared => toolchain.lapack.link_flags(),
            _ => {
                let names = self.lapack_imports().map(|name| toolchain.lapack.renamed(name).unwrap_or(name.clone()));
                words![..names.map(|name| format!("-Wl,--ignore-unresolved-symbol={name}"))]
            }
        };
        let beside = dense
            .iter()
            .flat_map(|_| words![format!("-L{}", shared_folder(toolchain)), "-lmagma", "-Wl,-rpath,$ORIGIN"]);
        let command = words![
            toolchain.cxx(),
            "-shared",
            format!("-Wl,-soname,{file},-z,defs,--as-needed"),
            ..["-o", &library, &format!("@{}", self.list())],
            ..beside,
            ..wheel_rpaths(toolchain),
            ..toolchain.library_folders(),
            ..toolchain.vendor.facts().libraries.iter().map(|name| format!("-l{name}")),
            ..lapack,
            "-pthread",
            ..recipe.openmp.then_some("-fopenmp"),
            ..&recipe.link_flags,
            // These flags come last, because a packager's usual flags may turn off hardening that the audit requires.
            "-Wl,-z,relro,-z,now,-z,noexecstack",
        ];
        let (command, depfile) = (Script::quote(&command), format!("obj/{file}.d"));
        // Before binutils 2.35 the linker only has a trace, which leaves out the scripts that other scripts include.
        let has_option = Script::quote(&words![toolchain.cxx(), ..&recipe.link_flags, "-Wl,--help"]);
        let script = self.renaming(toolchain, folder)?.then_shell(&format!(
            "if {has_option} 2>&1 | grep -q dependency-file; then {command} -Wl,--dependency-file={depfile}; \
             else {command} -Wl,--trace >{depfile}; fi"
        ));
        Ok(Step::new(StepKind::Link, Role::Link, &file, if recipe.shared { "link" } else { "trial link" }, script)
            .reporting(&depfile)
            .needing(dense.map(|dense| dense.shared_path(toolchain)))
            .making(library))
    }
}

/// C++ source that takes the address of each symbol that is used and not defined.
fn references(symbols: &Symbols) -> String {
    let reference = |(number, name): (usize, &String)| {
        let storage = if symbols.thread_local.contains(name) { "__thread " } else { "" };
        let label: String = name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        format!(
            "extern {storage}char s{number} __asm__(\"{label}\");\nvoid* imported_{number}() {{ return &s{number}; }}\n"
        )
    };
    // The assembler gives this name a meaning of its own, and the linker always defines it.
    let imports = symbols.undefined.difference(&symbols.defined).filter(|name| *name != "_GLOBAL_OFFSET_TABLE_");
    imports.enumerate().map(reference).collect()
}

/// From `site-packages/MODULE/lib` to the folders of the wheels that it may depend on.
fn wheel_rpaths(toolchain: &Toolchain) -> BTreeSet<String> {
    let recipe = &toolchain.target.recipe;
    let provided = python::provided(recipe.backend, toolchain.toolkit.version, &recipe.blas, recipe.integer_bits());
    let provided = provided.iter().filter(|_| toolchain.target.format == Format::Whl);
    provided.map(|wheel| format!("-Wl,-rpath,$ORIGIN/../../{}", wheel.folder)).collect()
}

fn shared_folder(toolchain: &Toolchain) -> &'static str {
    if toolchain.target.recipe.shared { "stage/lib" } else { "obj" }
}

/// The libraries that the user's flags add, as `-l` takes them. A static package's consumers need them too.
fn libraries_in(flags: &[String]) -> impl Iterator<Item = String> {
    let words = flags
        .iter()
        .flat_map(|flag| flag.strip_prefix("-Wl,").map_or(vec![flag.as_str()], |rest| rest.split(',').collect()));
    let name = |word: &str| match word.strip_prefix("-l") {
        Some(name) => Some(name.to_owned()),
        None => word
            .rsplit_once('/')
            .map(|(_, file)| file)
            .filter(|file| {
                word.starts_with('/') && file.starts_with("lib") && (file.contains(".so") || file.ends_with(".a"))
            })
            .map(link_name),
    };
    // They go into magma.pc and a CMake file unquoted.
    words
        .filter_map(name)
        .filter(|name| is_plain(name.trim_start_matches(':')) && !OF_COMPILER.contains(&name.as_str()))
}

/// A Fortran name, or one of MKL's own.
pub(crate) fn is_lapack(symbol: &str) -> bool {
    let is_fortran = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains("magma");
    symbol.strip_suffix('_').is_some_and(is_fortran) || symbol.starts_with("MKL_") || symbol.starts_with("mkl_")
}

/// `units` are sorted, and so are the archives' members.
pub(super) fn link(units: &[Unit], toolchain: &Toolchain, graph: &mut Graph, folder: &Path) -> Result<Libraries> {
    let recipe = &toolchain.target.recipe;
    let dense = Part::gather("magma", units.iter().filter(|unit| !unit.is_sparse), recipe.backend, folder)?;
    let sparse = Part::gather("magma_sparse", units.iter().filter(|unit| unit.is_sparse), recipe.backend, folder)?;
    let parts: Vec<_> =
        [(&dense, None), (&sparse, Some(&dense))].into_iter().filter(|(part, _)| !part.objects.is_empty()).collect();
    let needs_lapack = parts.iter().any(|(part, _)| part.lapack_imports().next().is_some());
    if let Some(missing) = toolchain.lapack.missing.as_ref().filter(|_| needs_lapack) {
        return Err(missing.clone());
    }
    check_reach(toolchain.target, dense.bytes)?;
    // An archive may be larger than any one link can take, since a program uses only part of it.
    let is_too_large = !recipe.shared && dense.bytes.max(sparse.bytes) >= SHARED_LIBRARY_REACH;
    let imports = is_too_large.then(|| Part::imports_of([&dense, &sparse], toolchain, graph, folder)).transpose()?;
    let linked = imports.as_ref().map_or_else(|| parts.clone(), |imports| vec![(imports, None)]);

    fs_err::create_dir_all(folder.join("stage/lib"))?;
    let archives: Vec<_> =
        parts.iter().filter(|_| recipe.static_library).map(|(part, _)| (*part, part.archive(toolchain))).collect();
    let shared = linked.iter().map(|(part, dense)| Ok((*part, part.shared(toolchain, *dense, folder)?)));
    let shared = shared.collect::<Result<Vec<_>>>()?;
    let alone = |steps: &[(&Part, Step)]| steps.iter().map(|(_, step)| vec![step.clone()]).collect::<Vec<_>>();
    let made = graph.make(&alone(&shared))?;

    let read = made.into_iter().flatten().flat_map(|made| made.files).filter(|_| recipe.shared).collect();
    let embedded = super::licenses::of_archives(&read, toolchain, graph, folder)?;

    let (mut loaded, mut versions) = (BTreeSet::new(), BTreeSet::new());
    for (_, step) in &shared {
        binary::objects(&folder.join(&step.outputs[0]), |object| {
            loaded.extend(object.needed.into_iter().filter(|name| name != "libmagma.so"));
            versions.extend(object.versions);
        })?;
    }
    // Each copy of the library takes much of the build's disk space, so the trial link is deleted before the next copy
    // is made.
    for (_, step) in shared.iter().filter(|_| !recipe.shared) {
        fs_err::remove_file(folder.join(&step.outputs[0]))?;
    }
    graph.make(&alone(&archives))?;
    let shipped = archives.iter().chain(shared.iter().filter(|_| recipe.shared));
    let lapack = toolchain.lapack.libraries.iter().filter(|_| needs_lapack);
    let added = libraries_in(&recipe.link_flags).filter(|name| !toolchain.lapack.libraries.contains(name));
    let openmp = if loaded.iter().any(|name| name.starts_with("libomp.")) { "omp" } else { "gomp" };
    Ok(Libraries {
        files: shipped.map(|(part, step)| (folder.join(&step.outputs[0]), part.with_device_code)).collect(),
        searched: words![..toolchain.vendor.facts().libraries, ..lapack, ..added],
        of_compiler: words![..recipe.openmp.then_some(openmp), ..OF_COMPILER],
        loaded,
        versions,
        needs_lapack,
        embedded,
    })
}

/// Refuses a shared library that would be too large to link, before the hours that it would take.
pub(crate) fn check_reach(target: &Target, library_bytes: u64) -> Result<()> {
    if !target.recipe.shared || library_bytes < SHARED_LIBRARY_REACH {
        return Ok(());
    }
    let (size, reach) = (text::size(library_bytes), text::size(SHARED_LIBRARY_REACH));
    let archs = target.archs().len();
    Err(Error::usage(format!(
        "a shared library for {archs} architectures would take about {size}, and cannot be linked beyond {reach}"
    ))
    .with_hint(format!(
        "split the architectures over several packages, build fewer {ROUTINES}, or use a toolkit that compresses device code"
    )))
}
