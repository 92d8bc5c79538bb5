//! Asking the compilers' drivers which programs they start, with which options, and where they search.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::support::files;
use crate::support::shell::{Script, words};
use crate::toolchain::{ToolQuery, Toolchain};

/// The tools that a step uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    /// The C++ compiler, on host-only files.
    Host,
    /// All that a kernel file goes through.
    Device,
    Link,
    /// The compiler cache. It changes no package, so only steps depend on it.
    Launcher,
}

/// What the tools of one role said of themselves.
#[derive(Debug, Default)]
pub(super) struct Survey {
    /// Programs, their shared libraries, and whatever else their command lines name.
    pub files: BTreeSet<String>,
    /// The options that reach the programs, from wrappers and `@files` too, without those that hold a location.
    pub options: Vec<String>,
    /// The folders that are searched for headers, or for libraries, in order.
    pub search: Vec<String>,
    /// The folders in which the assembler looks for the files that `.include` and `.incbin` name.
    pub assembler_search: Vec<String>,
    programs: BTreeSet<String>,
    program_folders: Vec<String>,
    bitcode_folders: BTreeSet<String>,
}

/// What the drivers are asked about. nvcc names it by its absolute path, though it ends with the build.
pub(super) const EMPTY: &str = "survey/empty.cpp";
const END: &str = "end-of-survey";

/// Arguments: more folders for the PATH, then programs, `--`, and folders of bitcode.
const LOCATE: &str = r#"locate() (
    PATH=$1$PATH
    shift
    count=0
    while [ "$1" != -- ]; do
        if path=$(command -v "$1"); then printf '%s\n' "$path"; set -- "$@" "$path"; count=$((count + 1)); fi
        shift
    done
    shift
    while [ $# -gt $count ]; do printf '%s\n' "$1"/*.bc; shift; done
    [ $# = 0 ] || ldd "$@" 2>/dev/null | sed -n 's/.* => \(.*\) (0x.*/\1/p'
)"#;

/// `folder` is a build folder. All is asked in two runs, since starting a container takes time.
pub(super) fn survey(toolchain: &Toolchain, folder: &Path) -> Result<Vec<(Role, Survey)>> {
    files::write(&folder.join(EMPTY), "")?;
    let queries = queries(toolchain);
    let reports =
        queries.iter().map(|(_, query)| query.commands.iter().map(|command| Script::quote(command)).collect());
    let mut surveys = Vec::new();
    for (report, (role, query)) in run("", reports, toolchain, folder)?.iter().zip(queries) {
        surveys.push((role, Survey::parse(report, query)));
    }
    let locate = |(_, survey): &(Role, Survey)| {
        let path: String = survey.program_folders.iter().map(|folder| format!("{folder}:")).collect();
        vec![Script::quote(&words!["locate", path, ..&survey.programs, "--", ..&survey.bitcode_folders])]
    };
    for (listing, (_, survey)) in run(LOCATE, surveys.iter().map(locate), toolchain, folder)?.iter().zip(&mut surveys) {
        survey.files.extend(listing.lines().map(str::to_owned));
    }
    Ok(surveys)
}

/// What each group of commands printed. One that fails has said what it could; the steps report such faults.
fn run(
    head: &str,
    groups: impl Iterator<Item = Vec<String>>,
    toolchain: &Toolchain,
    folder: &Path,
) -> Result<Vec<String>> {
    let script: String = groups.map(|commands| format!("{}\necho {END}\n", commands.join("\n"))).collect();
    let output = toolchain.run_in(folder, &words!["sh", "-c", format!("exec 2>&1\n{head}\n{script}")])?;
    if !output.status.success() {
        return Err(crate::Error::toolchain(format!(
            "cannot ask the compilers about themselves: {}",
            output.complaint()
        )));
    }
    Ok(output.stdout.split(END).map(str::to_owned).collect())
}

fn queries(toolchain: &Toolchain) -> Vec<(Role, ToolQuery)> {
    let (cxx, recipe) = (toolchain.cxx(), &toolchain.target.recipe);
    let host = words![cxx, ..toolchain.host_flags(true), EMPTY];
    let host = ToolQuery {
        commands: vec![words![..&host, "-###", "-c"], words![..&host, "-v", "-E", "-o", "/dev/null"]],
        programs: words![cxx],
        flags: recipe.cxx_flags.clone(),
    };
    let device = words![toolchain.device_compiler(), ..toolchain.device_flags(EMPTY, true)];
    let mut device = toolchain.vendor.tool_query(&device, &cxx, EMPTY);
    device.programs.extend([toolchain.device_compiler(), toolchain.binutil("objcopy")]);
    device.programs.extend(recipe.backend.is_emulated().then(|| toolchain.binutil("nm")));
    device.flags.clone_from(&recipe.device_flags);
    let link =
        words![cxx, "-shared", ..toolchain.library_folders(), ..toolchain.lapack.link_flags(), ..&recipe.link_flags];
    // This tool has only one quick step, so it needs no role of its own.
    let fortran = toolchain
        .fortran
        .iter()
        .map(|compiler| words![compiler, "-###", "-x", "f95-cpp-input", "-ffree-form", "-c", EMPTY]);
    let link = ToolQuery {
        commands: [words![..&link, "-###", "-lm"], words![..&link, "-print-prog-name=ld"]]
            .into_iter()
            .chain(fortran)
            .collect(),
        programs: words![cxx, toolchain.binutil("ar"), ..&toolchain.fortran],
        flags: recipe.link_flags.clone(),
    };
    let launcher = ToolQuery { programs: words![..&toolchain.target.launcher], ..ToolQuery::default() };
    vec![(Role::Host, host), (Role::Device, device), (Role::Link, link), (Role::Launcher, launcher)]
}

impl Survey {
    fn parse(report: &str, query: ToolQuery) -> Self {
        let mut survey = Self { programs: query.programs.into_iter().collect(), ..Self::default() };
        let mut is_in_search_list = false;
        for line in report.replace("\\\n", "").lines() {
            // nvcc prints its variables and its commands after `#$`; gcc and clang indent their commands.
            let of_nvcc = line.strip_prefix("#$ ");
            match of_nvcc.unwrap_or(line).split_once('=').filter(|(name, _)| !name.contains(' ')) {
                _ if line.ends_with("search starts here:") => is_in_search_list = true,
                _ if line == "End of search list." => is_in_search_list = false,
                _ if is_in_search_list => survey.search.push(line.strip_prefix(' ').unwrap_or(line).to_owned()),
                Some((name, value)) => survey.variable(name, value),
                None if line.starts_with(' ') || of_nvcc.is_some() => survey.command(of_nvcc.unwrap_or(line)),
                // The answer to `-print-prog-name`, or a rule of `-M`.
                None => match line.strip_prefix("files: ") {
                    Some(files) => survey.files.extend(shlex::split(files).unwrap_or_default()),
                    None if line.starts_with('/') || !line.contains(' ') => survey.programs.extend([line.to_owned()]),
                    None => {}
                },
            }
        }
        survey.name_files(&query.flags);
        survey.programs.remove("--");
        survey
    }

    fn variable(&mut self, name: &str, value: &str) {
        match name {
            "COLLECT_GCC" => self.programs.extend([value.to_owned()]),
            "COLLECT_GCC_OPTIONS" => self.name_files(&shlex::split(value).unwrap_or_default()),
            "CICC_PATH" | "PATH" => self.program_folders.push(value.to_owned()),
            "NVVMIR_LIBRARY_DIR" => self.bitcode_folders.extend([value.to_owned()]),
            "_HERE_" => self.files.extend(["nvcc", "nvcc.profile"].map(|file| format!("{value}/{file}"))),
            _ => {}
        }
    }

    fn command(&mut self, line: &str) {
        let words = shlex::split(line).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else { return };
        self.programs.insert(program.trim_start_matches("$CICC_PATH/").to_owned());
        self.name_files(arguments);
        for (previous, word) in words.iter().zip(arguments) {
            if word.starts_with("-D") || previous == "-D" || !word.contains('/') {
                self.options.push(word.clone());
            }
            let folder = if previous == "-L" { Some(word.as_str()) } else { word.strip_prefix("-L") };
            self.search.extend(folder.filter(|folder| !folder.is_empty()).map(str::to_owned));
            let folder = if previous == "-I" { Some(word.as_str()) } else { word.strip_prefix("-I") };
            let folder = folder.filter(|_| program.ends_with("as")).or_else(|| word.strip_prefix("-Wa,-I"));
            self.assembler_search.extend(folder.filter(|folder| !folder.is_empty()).map(str::to_owned));
            // Each architecture has bitcode files of its own beside the ones that are named here.
            let bitcode = word.strip_suffix(".bc").and_then(|file| file.rsplit_once('/'));
            self.bitcode_folders.extend(bitcode.map(|(folder, _)| folder.to_owned()));
        }
    }

    /// Whatever in `words` may be the absolute path of a file that is read: a plugin, an `@file`, a profile.
    fn name_files(&mut self, words: &[String]) {
        let is_for_output =
            |flag: &str| ["-Map", "-fdump", "-fopt-info", "-MF", "-time"].iter().any(|o| flag.contains(o));
        for (position, word) in words.iter().enumerate() {
            let Some(start) = word.find('/').filter(|_| !word.starts_with("tmp/") && !word.starts_with("-D")) else {
                continue;
            };
            if !is_for_output(if start == 0 && position > 0 { &words[position - 1] } else { &word[..start] }) {
                let paths = word.split([',', '=', '@', ' ']).chain([&word[start..]]);
                self.files.extend(paths.filter(|path| path.starts_with('/')).map(str::to_owned));
            }
        }
    }
}
