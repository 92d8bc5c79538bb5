//! The commands, a file each.

mod build;
mod cache;
mod diff;
mod doctor;
mod emulation;
mod image;
mod inspect;
mod install;
mod manual;
mod outcome;
mod plan;
mod rebuild;
mod routines;
mod smoke;
mod test;
mod upload;
mod verify;

use std::process::ExitCode;

use magma_build::Result;

use crate::Session;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Build packages, and print their paths
    Build(build::Build),
    /// Show what `build` would do and what it would cost, without compiling
    Plan(plan::Plan),
    /// List the routines and sets that --routines accepts, with their compile times
    Routines(routines::Routines),
    /// Show the tools, toolkits and GPUs that are found, and what is missing
    Doctor(doctor::Doctor),
    /// Describe a package, an installed prefix or a single library file
    Inspect(inspect::Inspect),
    /// Audit a package or an installed prefix, which needs no toolkit
    Verify(verify::Verify),
    /// Show how two packages differ; the exit status is 0 if they are the same, and 1 if not
    Diff(diff::Diff),
    /// Build a package again from its recipe without the cache, and compare the two
    Rebuild(rebuild::Rebuild),
    /// Check a package's answers on this machine's GPU; the exit status is 77 if there is none
    Smoke(smoke::Smoke),
    /// Build MAGMA's own testers against a package and run them, with the same exit statuses as `smoke`
    Test(test::Test),
    /// Audit a package and install it in a folder; a failure leaves the folder as it was
    Install(install::Install),
    /// Audit packages and upload them to S3; this is a dry run unless you pass --publish
    Upload(upload::Upload),
    /// Build a container image that has MAGMA where PyTorch looks for it
    Image(image::Image),
    /// Show the cache's size, or shrink it
    #[command(subcommand)]
    Cache(cache::Cache),
    /// Print the CMake module, an entry for Spack, shell completions, the man page or the command reference
    Generate(manual::Generate),
}

impl Command {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        match self {
            Self::Build(command) => command.run(session),
            Self::Plan(command) => command.run(session),
            Self::Routines(command) => command.run(session),
            Self::Diff(command) => command.run(session),
            Self::Doctor(command) => command.run(session),
            Self::Inspect(command) => command.run(session),
            Self::Verify(command) => command.run(session),
            Self::Rebuild(command) => command.run(session),
            Self::Smoke(command) => command.run(session),
            Self::Test(command) => command.run(session),
            Self::Install(command) => command.run(session),
            Self::Upload(command) => command.run(session),
            Self::Image(command) => command.run(session),
            Self::Cache(command) => command.run(session),
            Self::Generate(command) => command.run(),
        }
    }
}
