//! Compiling the testers and their support code, as cached steps.
//!
//! The objects depend on the package's headers and not on its library, so they serve every package with those headers.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::bytes::Regex;

use super::linkable::UTILITIES;
use crate::inputs::{Observer, Role};
use crate::steps::graph::Graph;
use crate::steps::ninja::Ninja;
use crate::steps::schedule::{Schedule, Tracker};
use crate::steps::step::{Step, StepKind, display};
use crate::support::cache::{Area, Store};
use crate::support::context::Context;
use crate::support::option_names::TOOLKIT;
use crate::support::runner::first_error;
use crate::support::shell::{Script, words};
use crate::support::text::pattern;
use crate::support::{digest, files, text};
use crate::toolchain::Toolchain;
use crate::{Error, ErrorKind, Event, Manifest, Result};

/// A precompiled header takes 70 MB, and as long to make as it saves on three files.
const PRECOMPILED_FROM_FILES: usize = 12;
pub(super) const PRECOMPILED_BYTES: u64 = 600_000_000;

/// Comments and `#include` lines from the start of a file, up to that of `testings.h`.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let (comment, include) = (r"//[^\r\n\\]*\r?\n|/\*(?:[^*]|\*+[^*/])*\*+/", r#"#include (?:<[\w.]+>|"[\w.]+")"#);
    pattern(&format!(r#"(?-u)\A(?:\s|{comment}|{include})*?#include "testings\.h""#))
});
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?-u)//.*|/\*(?s:.*?)\*/|#include (\S+[>"])"#));

/// Paths are relative to the build folder.
pub(super) struct Objects {
    /// The testers' own library, and LAPACK's checks.
    pub support: Vec<String>,
    /// What the testers use around the routine that they test, and a subset may lack.
    pub utilities: Vec<String>,
    /// Each tester's object, or the compiler's first error.
    pub testers: BTreeMap<String, Result<String, String>>,
}

pub(super) struct Sources<'a> {
    pub tree: &'a Path,
    /// The package's `include` folder.
    pub headers: &'a Path,
    pub manifest: &'a Manifest,
    pub testers: &'a [&'a String],
}

/// Every step takes about as long as any other, and says nothing of the speed at which this machine compiles kernels.
struct Evenly<'a>(&'a Context);

struct Count<'a> {
    done: usize,
    total: usize,
    started: Instant,
    context: &'a Context,
}

impl Schedule for Evenly<'_> {
    fn seconds(&self, _: &Step) -> f64 {
        1.0
    }

    fn order(&self, steps: &[&Step], _: usize) -> Vec<(usize, Option<String>)> {
        (0..steps.len()).map(|position| (position, None)).collect()
    }

    fn track(&self, steps: &[Step]) -> Box<dyn Tracker + '_> {
        Box::new(Count { done: 0, total: steps.len(), started: Instant::now(), context: self.0 })
    }
}

impl Tracker for Count<'_> {
    fn advance(&mut self, _: &Step, _: Duration) {
        self.done += 1;
        self.context.events.emit(Event::evenly(self.done, self.total, self.started.elapsed()));
    }

    fn calibrate(&self) -> Result<()> {
        Ok(())
    }
}

impl Sources<'_> {
    /// Makes the objects in `folder`, which becomes a build folder with the package's headers as its `config`.
    pub fn compile(&self, toolchain: &Toolchain, folder: &Path, context: &Context) -> Result<Objects> {
        fs_err::create_dir_all(folder.join("tmp"))?;
        let ours = [("src".to_owned(), self.tree.to_owned()), ("config".to_owned(), self.headers.to_owned())];
        for (name, original) in toolchain.links().into_iter().chain(ours) {
            symlink(original, folder.join(name))?;
        }
        let list = fs_err::read_to_string(self.tree.join(toolchain.vendor.facts().source_list))?;
        // Without Fortran, MAGMA's stand-ins for LAPACK's checks say that they cannot check.
        let extension = if toolchain.fortran.is_some() { ".f" } else { ".cpp" };
        let checks = listed(&list, "liblapacktest_all").filter(|file| file.ends_with(extension));
        let support = words![..listed(&list, "libtest_all"), ..checks];
        let utilities = words![..UTILITIES.iter().filter(|file| self.tree.join(file).exists())];
        let testers = words![..self.testers.iter().map(|tester| format!("testing/{tester}.cpp"))];
        let all = words![..support.iter().chain(&utilities).chain(&testers).map(|file| format!("src/{file}"))];

        let (schedule, store) = (Evenly(context), Store::at(context.cache.area(Area::Steps)));
        let mut observer = Observer::new(toolchain, folder, &context.cache)?;
        let log = format!("testers-{}.log", &digest::of_fields([&self.manifest.name])[..12]);
        let log = context.cache.area(Area::Logs).join(log);
        let ninja = Ninja::new(toolchain, &schedule, observer.tools(Role::Host), folder, log, context)?;
        let mut graph = Graph::new(toolchain, &ninja, &mut observer, &store, context);
        let chains = self.chains(&all, toolchain, folder, &mut graph)?;
        let made = graph.make(&chains)?;
        graph.remove_precompiled_headers()?;

        let mut results = all.iter().zip(made).map(|(source, made)| {
            let said = || std::fs::read_to_string(folder.join(object(source) + ".log")).unwrap_or_default();
            (source, made.map(|_| object(source)).ok_or_else(|| first_error(&said()).unwrap_or_else(said)))
        });
        let mut required = |count| {
            let results = results.by_ref().take(count);
            results
                .map(|(source, result)| result.map_err(|cause| broken(display(source), &cause)))
                .collect::<Result<_>>()
        };
        let (support, utilities) = (required(support.len())?, required(utilities.len())?);
        let testers = self.testers.iter().zip(results).map(|(name, (_, result))| ((*name).clone(), result)).collect();
        Ok(Objects { support, utilities, testers })
    }

    /// A file's opening `#include` lines are forced in, whether or not they are precompiled, so its object is the same
    /// either way. The compiler does not list what it reads through a precompiled header, so a step of its own does.
    fn chains(
        &self,
        all: &[String],
        toolchain: &Toolchain,
        folder: &Path,
        graph: &mut Graph,
    ) -> Result<Vec<Vec<Step>>> {
        // The testers spend their time in MAGMA and LAPACK, and some check with `assert`.
        let cxx = words![toolchain.cxx(), ..toolchain.host_flags(true), "-O1", "-UNDEBUG", "-w"];
        let preludes = all.iter().map(|source| write_prelude(source, folder)).collect::<Result<Vec<_>>>()?;
        let mut users: BTreeMap<_, usize> = BTreeMap::new();
        preludes.iter().flatten().for_each(|prelude| *users.entry(prelude).or_default() += 1);
        let listing = |prelude: &&String| vec![attempt(prelude, Role::Host, words![..&cxx, "-x", "c++", "-E", "-dM"])];
        let read = graph.make(&users.keys().map(listing).collect::<Vec<_>>())?;
        let read: BTreeMap<_, _> = users.keys().zip(read).filter_map(|(file, made)| Some((*file, made?))).collect();

        let chain = |(source, prelude): (&String, &Option<String>)| {
            if let Some(fortran) = toolchain.fortran.as_ref().filter(|_| source.ends_with(".f")) {
                let wide = (self.manifest.integer_bits == 64).then_some("-fdefault-integer-8");
                // The survey of the tools has the Fortran compiler among the linker's.
                return vec![attempt(source, Role::Link, words![fortran, "-O1", "-w", "-fPIC", "-cpp", ..wide, "-c"])];
            }
            let Some((prelude, made)) = prelude.as_ref().and_then(|prelude| read.get_key_value(prelude)) else {
                return vec![attempt(source, Role::Host, words![..&cxx, "-c"])];
            };
            let step = attempt(source, Role::Host, words![..&cxx, "-include", prelude, "-c"]);
            let header = (users[prelude] >= PRECOMPILED_FROM_FILES).then(|| precompile(prelude, &cxx));
            let step = step.needing(header.iter().flat_map(|header| header.outputs.clone()));
            header.into_iter().chain([Step { evidence: made.digest.clone(), ..step }]).collect()
        };
        Ok(all.iter().zip(&preludes).map(chain).collect())
    }
}

/// A failure that is not one tester's own would fail them all.
pub(super) fn broken(what: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Compile, format!("MAGMA's testers cannot be built: {what}: {cause}"))
        .with_hint(format!("check CXX, FC and {TOOLKIT}; the toolkit needs its headers, and the package its LAPACK"))
}

/// The files in one of the variables of MAGMA's generated source list.
fn listed<'a>(list: &'a str, variable: &'a str) -> impl Iterator<Item = &'a str> {
    let words = list.split(['(', ' ', '\t', '\r', '\n']).filter(|word| !word.is_empty());
    words.skip_while(move |word| *word != variable).skip(1).take_while(|word| *word != ")")
}

fn object(source: &str) -> String {
    format!("obj/{}.o", display(source))
}

/// A step that runs `command` on `source`. If that fails, it leaves what the compiler said and the others go on.
fn attempt(source: &str, role: Role, command: Vec<String>) -> Step {
    let output = object(source);
    let (depfile, log) = (format!("{output}.d"), format!("{output}.log"));
    let command = Script::quote(&words![..command, "-MD", "-MF", depfile, source, "-o", output]);
    let line = format!("{command} >{} 2>&1 || rm -f {}", Script::quote(&[log]), Script::quote(&[&depfile]));
    Step::new(StepKind::Tester, role, source, "compile", Script::default().then_shell(&line))
        .reporting(&depfile)
        .making(output)
}

fn precompile(prelude: &str, cxx: &[String]) -> Step {
    let (output, depfile) = (format!("{prelude}.gch"), format!("{prelude}.d"));
    let script = Script::of(&words![..cxx, "-x", "c++-header", "-MD", "-MF", depfile, prelude, "-o", output]);
    Step::new(StepKind::Header, Role::Host, prelude, "precompile", script).reporting(&depfile).making(output)
}

/// The headers with which a file begins, if nothing but comments stands before or between them.
fn opening(text: &[u8]) -> Option<Vec<String>> {
    let lines = INCLUDE.captures_iter(OPENING.find(text)?.as_bytes());
    Some(lines.filter_map(|line| Some(String::from_utf8_lossy(line.get(1)?.as_bytes()).into_owned())).collect())
}

/// Writes a header that includes what `source` begins with, and gives its path.
fn write_prelude(source: &str, folder: &Path) -> Result<Option<String>> {
    let Some(headers) = opening(&fs_err::read(folder.join(source))?) else { return Ok(None) };
    // A name in quotes is looked for beside the file first.
    let line = |header: &String| match Path::new(source).with_file_name(header.trim_matches('"')) {
        beside if header.starts_with('"') && folder.join(&beside).is_file() => {
            format!("#include \"../{}\"\n", beside.display())
        }
        _ => format!("#include {header}\n"),
    };
    let lines = text::join(headers.iter().map(line), "");
    let prelude = format!("prelude/{}.h", &digest::of_fields([&lines])[..16]);
    files::write(&folder.join(&prelude), lines)?;
    Ok(Some(prelude))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_opening_holds_only_comments_and_includes() {
        let opening = |text: &str| super::opening(format!("{text}#include \"testings.h\"\n#include <z.h>").as_bytes());
        let found = opening("/* #include <a.h> */\r\n#include <b.h>  // #include <c.h>\n");
        assert_eq!(found.unwrap(), ["<b.h>", "\"testings.h\""]);
        for before in ["#undef NDEBUG\n", "#ifdef X\n#include <a.h>\n#endif\n", "// continued \\\n", "int x;\n"] {
            assert_eq!(opening(before), None, "{before}");
        }
    }
}
