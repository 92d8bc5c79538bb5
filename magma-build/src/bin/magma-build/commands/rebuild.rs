use std::process::ExitCode;

use magma_build::Result;

use crate::options::{MachineOptions, ToolFlags};
use crate::packages::OnePackage;
use crate::{Session, output};

#[derive(clap::Args)]
pub struct Rebuild {
    #[command(flatten)]
    package: OnePackage,
    #[command(
        flatten,
        next_help_heading = "Flags from the recipe, which you must repeat to allow them outside a container"
    )]
    flags: ToolFlags,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Rebuild {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let builder = session.builder()?;
        let comparison = builder.rebuild(&self.package.open()?, &self.flags.add_to(self.machine.options()))?;
        if session.json {
            output::json(&comparison);
        } else if comparison.identical {
            output::result(format_args!("identical: {}", comparison.rebuilt_sha256));
        } else {
            output::result(format_args!(
                "different: {} was rebuilt as {}",
                comparison.original_sha256, comparison.rebuilt_sha256
            ));
            comparison.differences.iter().for_each(|line| output::result(format_args!("  {line}")));
            if matches!(&comparison.differences[..], [only] if only.name == "info/manifest.json") {
                output::hint("the code is the same; the system's headers may have changed since the package was built");
            }
        }
        Ok(if comparison.identical { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
