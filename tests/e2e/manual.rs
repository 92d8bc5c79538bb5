//! The manual is true to the program.

use std::path::PathBuf;

use magma_build_tests::{Sandbox, tools};

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(tools::repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|page| page.extension().unwrap() == "md")
        .chain(["README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|page| tools::repository().join(page)))
        .collect()
}

#[test]
fn every_command_in_it_has_flags_that_the_program_takes() {
    let (sandbox, mut count) = (Sandbox::empty(), 0);
    for page in pages() {
        let text = sandbox.read(&page).replace("\\\n", "");
        let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
        for arguments in blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("magma-build ")) {
            // Arguments are read in order, so a wrong one is refused before the help is shown.
            sandbox
                .magma_build(arguments.split(" #").next().unwrap().split(['>', '|']).next().unwrap())
                .arg("--help")
                .ok();
            count += 1;
        }
    }
    assert!(count > 10, "{count}");
    sandbox.magma_build("build --no-such-flag --help").fails(2, &["--no-such-flag"]);
}

/// Each line of the fixture is a command, a tab, and the flags that a release's manual gave it.
#[test]
fn every_flag_that_a_release_documented_is_still_taken() {
    let sandbox = Sandbox::empty();
    for line in include_str!("../fixtures/documented-flags.txt").lines() {
        let (command, flags) = line.split_once('\t').unwrap();
        let help = sandbox.magma_build(command).arg("--help").ok().stdout;
        let known: Vec<_> = help.split([' ', ',', '[', '\n']).collect();
        assert_eq!(flags.split(' ').filter(|flag| !known.contains(flag)).collect::<Vec<_>>(), [""; 0], "{command}");
    }
}

#[test]
fn every_link_in_it_leads_to_a_file_and_a_heading() {
    let sandbox = Sandbox::empty();
    for page in pages() {
        let text = sandbox.read(&page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = sandbox.read(if file.is_empty() { page.clone() } else { page.with_file_name(file) });
            let mut headings = target.lines().filter_map(|line| line.strip_prefix("##"));
            let is_it = |title: &str| {
                title.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['.', '\''], "")
                    == heading
            };
            assert!(heading.is_empty() || headings.any(is_it), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_command_reference_is_current() {
    let sandbox = Sandbox::empty();
    let generated = sandbox.magma_build("generate markdown").ok().stdout;
    let page = tools::repository().join("docs/commands.md");
    assert!(sandbox.read(page) == generated, "run: cargo run -- generate markdown > docs/commands.md");
}

#[test]
fn completions_and_the_man_page_come_from_the_commands() {
    let sandbox = Sandbox::empty();
    sandbox.write("completions", sandbox.magma_build("generate bash").ok().stdout);
    let complete = ". completions; COMP_WORDS=(magma-build build --spa); COMP_CWORD=2; $(complete -p magma-build | awk '{print $(NF-1)}') magma-build --spa build || true; echo $COMPREPLY";
    assert_eq!(sandbox.command("bash").arg("-c").arg(complete).ok().stdout, "--sparse\n");
    assert!(sandbox.magma_build("generate man").ok().stdout.contains(r"\-\-routines"));
}
