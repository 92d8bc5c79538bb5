use std::process::ExitCode;

use magma_build::{Builder, Finding, Result};

use crate::{Session, output};

#[derive(clap::Args)]
pub struct Doctor {
    /// Look in an image or a root directory
    #[arg(long, value_name = "IMAGE|DIR")]
    container: Option<String>,
}

impl Doctor {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let findings = Builder::new()?.doctor(self.container.as_deref())?;
        if session.json {
            output::json(&findings);
        } else {
            let row = |finding: Finding| {
                [finding.name, if finding.found { "found" } else { "missing" }.into(), finding.detail]
            };
            output::result(output::table(&findings.into_iter().map(row).collect::<Vec<_>>()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
