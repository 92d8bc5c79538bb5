use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::{Difference, Result};
use serde_json::json;

use crate::{Session, output, packages};

/// Two routine sets can differ in thousands of symbols.
const MOST_OF_A_KIND: usize = 20;
/// This is the status that diff(1) uses for an error, so that an error is not taken for a difference.
const TROUBLE: u8 = 2;

#[derive(clap::Args)]
pub struct Diff {
    /// The two tarballs, wheels, or folders that a package is installed in
    #[arg(value_name = "PACKAGE|PREFIX", required = true)]
    packages: Vec<PathBuf>,
}

impl Diff {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let [a, b] = packages::exactly(&self.packages);
        let differences = match packages::open_anywhere(a).and_then(|a| a.diff(&packages::open_anywhere(b)?)) {
            Ok(differences) => differences,
            Err(error) => {
                output::error("", &error);
                return Ok(TROUBLE.into());
            }
        };
        if session.json {
            output::json(&json!({ "identical": differences.is_empty(), "differences": differences }));
        } else {
            differences.chunk_by(|a, b| a.kind == b.kind).for_each(show);
        }
        Ok(if differences.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn show(of_a_kind: &[Difference]) {
    of_a_kind.iter().take(MOST_OF_A_KIND).for_each(output::result);
    if of_a_kind.len() > MOST_OF_A_KIND {
        output::result(format_args!("and {} more, which --json lists", of_a_kind.len() - MOST_OF_A_KIND));
    }
}
