use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, ValueEnum};
use clap_complete::Shell;
use magma_build::Result;

use crate::{Cli, output, packages};

#[derive(clap::Args)]
pub struct Generate {
    /// What to print
    what: Document,
    /// For spack: the folder that the package is installed in
    #[arg(required_if_eq("what", "spack"))]
    prefix: Option<PathBuf>,
}

#[derive(Clone, PartialEq, ValueEnum)]
enum Document {
    Cmake,
    Spack,
    Bash,
    Zsh,
    Fish,
    Man,
    Markdown,
}

const CMAKE_MODULE: &str = include_str!("../../../../wheel-data/data/share/magma-build/MagmaBuild.cmake");

impl Generate {
    pub fn run(self) -> Result<ExitCode> {
        let mut root = Cli::command().disable_help_subcommand(true).term_width(0);
        root.build();
        let mut text = Vec::new();
        if self.prefix.is_some() && self.what != Document::Spack {
            clap::Error::raw(clap::error::ErrorKind::UnknownArgument, "only `generate spack` takes a prefix\n").exit();
        }
        match self.what {
            Document::Cmake => text = CMAKE_MODULE.into(),
            Document::Spack => text = packages::open_anywhere(&self.prefix.unwrap_or_default())?.spack_entry()?.into(),
            Document::Bash => text = bash_completions().into_bytes(),
            Document::Zsh => clap_complete::generate(Shell::Zsh, &mut root, "magma-build", &mut text),
            Document::Fish => clap_complete::generate(Shell::Fish, &mut root, "magma-build", &mut text),
            Document::Man => man_page(&root, &mut text)?,
            Document::Markdown => text = markdown(&root).into_bytes(),
        }
        output::result(String::from_utf8_lossy(&text).trim_end());
        Ok(ExitCode::SUCCESS)
    }
}

/// clap_complete's bash script loses track of subcommands under a name with a hyphen.
fn bash_completions() -> String {
    const STAND_IN: &str = "magmabuild";
    let mut script = Vec::new();
    clap_complete::generate(Shell::Bash, &mut Cli::command().name(STAND_IN), STAND_IN, &mut script);
    String::from_utf8_lossy(&script).replace(STAND_IN, "magma-build")
}

/// The commands that do something, each with its full name and its help.
fn leaves(command: &clap::Command) -> Vec<(String, String)> {
    if command.has_subcommands() {
        return command.get_subcommands().flat_map(leaves).collect();
    }
    vec![(command.get_bin_name().unwrap_or_default().to_owned(), command.clone().render_help().to_string())]
}

fn man_page(root: &clap::Command, into: &mut Vec<u8>) -> std::io::Result<()> {
    let man = clap_mangen::Man::new(root.clone());
    man.render_title(into)?;
    man.render_name_section(into)?;
    man.render_synopsis_section(into)?;
    for (name, help) in leaves(root) {
        let mut section = clap_mangen::roff::Roff::new();
        section.control("SH", [name.to_uppercase().as_str()]).control("nf", []);
        section.text([clap_mangen::roff::roman(help)]).control("fi", []);
        into.extend(section.render().bytes());
    }
    Ok(())
}

fn markdown(root: &clap::Command) -> String {
    let sections = leaves(root).into_iter().map(|(name, help)| format!("\n## {name}\n\n```text\n{help}```\n"));
    format!("{}{}", include_str!("manual.md"), sections.collect::<String>())
}
