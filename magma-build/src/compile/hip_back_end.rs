//! The end of a HIP device run by itself: from optimised IR to a code object.
//!
//! The driver takes no IR for HIP. So it is asked which commands it would start, and those are run on the IR, with
//! every option that hipcc or a wrapper adds.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::spec::Arch;
use crate::support::shell::{Script, words};
use crate::toolchain::Toolchain;

/// The front end's options, with a value each. They name folders of this machine, which must stay out of the keys.
const OF_THE_FRONT_END: &[&str] = &[
    "-I",
    "-idirafter",
    "-internal-externc-isystem",
    "-internal-isystem",
    "-isystem",
    "-main-file-name",
    "-mlink-builtin-bitcode",
    "-resource-dir",
];
/// These reach the back end only if clang reads source.
const LOST_WITH_IR: &[&str] =
    &["-ffast-math", "-ffp-contract=fast", "-funsafe-math-optimizations", "-menable-no-infs", "-menable-no-nans"];

const OBJECT: &str = "@OBJECT@";
const OUTPUT: &str = "survey/output.hsaco";
const END: &str = "end-of-commands";

#[derive(Debug, Clone)]
pub(crate) struct BackEnd {
    /// Without its input and output.
    compile: Vec<String>,
    link: Vec<String>,
}

impl BackEnd {
    /// `runs` are driver commands that lack only `-o`. One that is not a compile and then a link gives nothing.
    pub(super) fn ask(
        runs: &[(Arch, Vec<String>)],
        toolchain: &Toolchain,
        folder: &Path,
    ) -> Result<BTreeMap<Arch, Self>> {
        let ask = |(_, run): &(_, Vec<String>)| Script::quote(&words![..run, "-o", OUTPUT, "-###"]);
        let script: String = runs.iter().map(|run| format!("{} 2>&1; echo {END}\n", ask(run))).collect();
        let answers = toolchain.run_in(folder, &words!["sh", "-c", script])?.stdout;
        let parse = |answer| Self::parse(answer, toolchain.toolkit.llvm.as_deref()?);
        Ok(runs.iter().zip(answers.split(END)).filter_map(|(run, text)| Some((run.0.clone(), parse(text)?))).collect())
    }

    fn parse(answer: &str, llvm: &Path) -> Option<Self> {
        let commands = answer.lines().filter(|line| line.starts_with(" \"")).map(shlex::split);
        let [mut compile, mut link] = <[_; 2]>::try_from(commands.collect::<Option<Vec<_>>>()?).ok()?;
        for program in [compile.first_mut()?, link.first_mut()?] {
            if let Ok(name) = Path::new(program).strip_prefix(llvm) {
                *program = format!("toolkit-llvm/{}", name.display());
            }
        }
        let [options @ .., o, object, x, hip, _] = compile.as_slice() else { return None };
        let has = |option: &&str| options.iter().any(|word| word == option);
        let is_usual = [o, x, hip] == ["-o", "-x", "hip"] && has(&"-emit-obj") && !LOST_WITH_IR.iter().any(has);
        *link.iter_mut().find(|word| *word == object)? = OBJECT.into();
        let (mut kept, mut options) = (Vec::new(), options.iter());
        while let Some(word) = options.next() {
            match OF_THE_FRONT_END.contains(&word.as_str()) {
                true => drop(options.next()),
                false => kept.push(word.clone()),
            }
        }
        is_usual.then_some(Self { compile: kept, link })
    }

    /// The commands that make `output` from `ir`, once the sed commands `edits` have changed its attributes.
    pub(super) fn commands(&self, ir: &str, edits: &[String], output: &str) -> Vec<Vec<String>> {
        let (edited, object) = (format!("{output}.ll"), format!("{output}.o"));
        let edits = edits.iter().flat_map(|edit| ["-e", edit]);
        let link = self.link.iter().map(|word| match word.as_str() {
            OBJECT => &object,
            OUTPUT => output,
            word => word,
        });
        vec![
            words!["sh", "-c", r#"LC_ALL=C sed "$@" >"$0""#, edited, "-e", "/^attributes #/!b", ..edits, ir],
            words![..&self.compile, "-disable-llvm-passes", "-o", object, "-x", "ir", edited],
            words![..link],
            words!["rm", edited, object],
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMPILE: &str = r#" "/llvm/clang" "-cc1" "-emit-obj" "-resource-dir" "/llvm/lib" "-mllvm" "-own" "-o" "tmp/a-1.o" "-x" "hip" "a""#;
    const LINK: &str = r#" "/llvm/lld" "-shared" "-o" "survey/output.hsaco" "tmp/a-1.o""#;

    fn parse(lines: &[&str]) -> Option<BackEnd> {
        BackEnd::parse(&format!("clang version 21\n{}\n", lines.join("\n")), Path::new("/llvm"))
    }

    #[test]
    fn the_drivers_commands_keep_their_options_and_lose_their_locations() {
        let commands = parse(&[COMPILE, LINK]).unwrap().commands("in.ll", &[], "out");
        assert_eq!(
            commands[1].join(" "),
            "toolkit-llvm/clang -cc1 -emit-obj -mllvm -own -disable-llvm-passes -o out.o -x ir out.ll"
        );
        assert_eq!(commands[2].join(" "), "toolkit-llvm/lld -shared -o out out.o");
    }

    #[test]
    fn a_driver_that_works_another_way_is_not_imitated() {
        assert!(parse(&[COMPILE]).is_none() && parse(&[COMPILE, LINK, LINK]).is_none());
        for (usual, other) in [("-emit-obj", "-emit-llvm-bc"), ("-own", "-ffast-math"), ("a-1.o", "b.o")] {
            assert!(parse(&[&COMPILE.replace(usual, other), LINK]).is_none(), "{other}");
        }
    }
}
