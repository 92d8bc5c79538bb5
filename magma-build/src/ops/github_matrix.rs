//! The configuration's targets as a job matrix of GitHub Actions.

use serde_json::json;

use crate::support::text;
use crate::{Builder, Config, Error, Result, Target};

const MOST_JOBS: usize = 256;

impl Builder {
    /// One line of JSON for a workflow's `strategy.matrix`, with a job for each of `targets`, which
    /// must be named in the configuration. A job builds its own with `magma-build build TARGET`.
    pub fn github_matrix(&self, targets: &[Target]) -> Result<String> {
        let is_of = |target: &Target, table: &str| {
            let name = target.split_from.as_ref().unwrap_or(&target.name);
            name == table || target.toolkit.version.is_some_and(|version| *name == format!("{table}-{version}"))
        };
        if let Some(unnamed) = targets.iter().find(|target| !self.config.target_names().any(|name| is_of(target, name)))
        {
            return Err(Error::usage(format!(
                "the target `{}` is not a table in {}, so a job could not select it",
                unnamed.name,
                Config::FILE_NAME
            ))
            .with_hint("give each package a [targets.NAME] table, with architectures of one back end"));
        }
        if targets.len() > MOST_JOBS {
            return Err(Error::usage(format!("a matrix holds at most {MOST_JOBS} jobs, not {}", targets.len()))
                .with_hint("name some of the targets"));
        }
        // The jobs run on other machines, whose tools and files may differ from those here.
        let jobs = self.plan_each(targets, |_, _| Ok(()))?.into_iter().map(|plan| {
            json!({
                "target": plan.target,
                "package": plan.package,
                "platform": plan.platform,
                "backend": plan.backend,
                "toolkit_version": plan.toolkit_version,
                "magma_version": plan.magma_version,
                "archs": text::join(plan.archs, ","),
                "container": plan.container.unwrap_or_default(),
            })
        });
        Ok(json!({ "include": jobs.collect::<Vec<_>>() }).to_string())
    }
}
