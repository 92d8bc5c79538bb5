//! The commands that MAGMA's `run_tests.py` lists.

use std::path::Path;

use crate::support::context::Context;
use crate::support::runner::Tool;
use crate::support::shell::words;
use crate::support::{files, text};
use crate::{Error, ErrorKind, Result};

/// The script leaves the batched ones out unless it is asked for them.
const FAMILIES: [&str; 12] =
    ["blas", "aux", "chol", "hesv", "lu", "qr", "syev", "sygv", "geev", "svd", "batched", "vbatched"];

#[derive(Debug)]
pub(super) struct Command {
    /// Such as `testing_dgemm`.
    pub tester: String,
    pub arguments: Vec<String>,
}

impl Command {
    /// The command without its sizes.
    pub fn name(&self) -> String {
        let options = self.arguments.iter().take_while(|word| *word != "-n");
        words![self.tester, ..options].join(" ")
    }
}

/// The script has no option that only lists, so it is run with a stand-in for each tester that it would start.
const WITHOUT_RUNNING: &str = "import io, runpy, subprocess, sys, types
subprocess.Popen = lambda *_, **__: types.SimpleNamespace(stdout=io.BytesIO(), wait=lambda: 0)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name='__main__')";

pub(super) fn list(
    tree: &Path,
    sizes: &[String],
    batch: u32,
    scratch: &Path,
    context: &Context,
) -> Result<Vec<Command>> {
    let (runner, testing, folder) = (context.host(), tree.join("testing"), scratch.join("listing"));
    if !testing.join("run_tests.py").is_file() {
        return Err(Error::new(ErrorKind::Source, "the package's source has no testing/run_tests.py")
            .with_hint("build the package from a source that has MAGMA's testers"));
    }
    // It leaves out the testers that it does not find.
    for source in files::list(&testing)?.iter().filter(|file| file.extension().is_some_and(|end| end == "cpp")) {
        files::write(&folder.join(source.file_stem().unwrap_or_default()), "")?;
    }
    context.events.status("listing MAGMA's test commands");
    let script = Tool::new("python3").args(["-B", "-c", WITHOUT_RUNNING]).arg(testing.join("run_tests.py"));
    let flags = words![..sizes, "--no-mgpu", "--batch", batch, ..FAMILIES.map(|family| format!("--{family}"))];
    let printed = runner.require(&script.args(flags).within(&folder), "MAGMA's run_tests.py")?;
    let command = |line: &str| {
        let mut words = line.strip_prefix("./")?.split_whitespace().map(String::from);
        let is_plain = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        Some(Command { tester: words.next().filter(is_plain)?, arguments: words.collect() })
    };
    Ok(printed.lines().filter_map(command).collect())
}

pub(super) fn keep_matching(commands: &mut Vec<Command>, filters: &[String]) -> Result<()> {
    // The space lets a filter that ends with one name a tester alone.
    let matches = |command: &Command, filter: &String| (command.name() + " ").contains(filter.as_str());
    if let Some(filter) = filters.iter().find(|filter| !commands.iter().any(|command| matches(command, filter))) {
        let mut testers: Vec<_> =
            commands.iter().map(|command| command.tester.trim_start_matches("testing_")).collect();
        testers.sort_unstable();
        testers.dedup();
        return Err(Error::usage(format!("no command has `{filter}` in its name"))
            .with_hint(text::did_you_mean(filter.trim_start_matches("testing_"), testers)));
    }
    commands.retain(|command| filters.is_empty() || filters.iter().any(|filter| matches(command, filter)));
    Ok(())
}
