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
    /// Make packages, and print their paths
    Build(build::Build),
    /// Say what build would do; compiles nothing, and downloads only a git source
    Plan(plan::Plan),
    /// List the routines and sets that --routines takes, with their cost
    Routines(routines::Routines),
    /// Show the tools, toolkits and GPUs that are found, and what is missing
    Doctor(doctor::Doctor),
    /// Show what a package, an installed prefix or a lone library is
    Inspect(inspect::Inspect),
    /// Audit a package, or one that is installed; needs no toolkit
    Verify(verify::Verify),
    /// Say how two packages differ; exits 0 if they do not, and 1 if they do
    Diff(diff::Diff),
    /// Build a package again from its recipe, uncached, and compare
    Rebuild(rebuild::Rebuild),
    /// Run a package's kernels on this machine's GPU; exits 77 if there is none
    Smoke(smoke::Smoke),
    /// Build MAGMA's own testers against a package, and run them; exits as smoke does
    Test(test::Test),
    /// Check a package and put it into a folder, all or nothing
    Install(install::Install),
    /// Audit packages and publish them in S3; a dry run without --publish
    Upload(upload::Upload),
    /// Make an image with MAGMA where PyTorch looks for it
    Image(image::Image),
    /// Measure or shrink the cache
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
