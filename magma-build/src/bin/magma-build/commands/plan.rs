use std::process::ExitCode;
use std::time::Duration;

use magma_build::{Estimate, GenericOffer, Result};

use crate::bucket::SurveyOptions;
use crate::options::BuildOptions;
use crate::{Session, output};

const UNCHECKED: &str = "whether the patches fit, since the source is not downloaded yet";

#[derive(clap::Args)]
pub struct Plan {
    /// Print the targets as a job matrix for GitHub Actions, on one line
    #[arg(long)]
    github_matrix: bool,
    #[command(flatten)]
    options: BuildOptions,
    #[command(flatten)]
    survey: SurveyOptions,
}

impl Plan {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let (builder, targets) = self.options.resolve(session.builder()?)?;
        if self.github_matrix {
            output::result(builder.github_matrix(&targets)?);
            return Ok(ExitCode::SUCCESS);
        }
        let plans = match self.survey.remote()? {
            Some(remote) => builder.plan_with_remote(&targets, &remote)?,
            None => builder.plan(&targets)?,
        };
        if session.json {
            output::json(&plans);
        } else {
            output::result(plans.iter().map(describe).collect::<Vec<_>>().join("\n\n"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn in_bucket(share: f64) -> String {
    // Rounded down, so that 100% means all.
    format!("{}% of the compiling", (share * 100.0).floor())
}

fn describe(plan: &magma_build::Plan) -> String {
    let estimate = &plan.estimate;
    let cpu = output::duration(Duration::from_secs(estimate.cpu_seconds));
    let basis = if estimate.calibrated { "" } else { " (not yet calibrated on this machine)" };
    let [memory, disk, package] =
        [estimate.memory_bytes_per_job, estimate.disk_bytes, estimate.package_bytes].map(output::size);
    let fields = output::fields([
        ("toolkit", format!("{} {}", plan.backend, plan.toolkit_version)),
        ("architectures", output::list(&plan.archs)),
        ("MAGMA", format!("{}, {} source", plan.magma_version, plan.source)),
        ("patches", output::list(&plan.patches)),
        ("not checked", if plan.patches_checked { "" } else { UNCHECKED }.into()),
        ("routines", plan.routines.as_ref().map_or("all".into(), output::list)),
        ("libraries", output::list(&plan.libraries)),
        ("container", plan.container.clone().unwrap_or_default()),
        ("cold build", format!("{} files, about {cpu} of CPU{basis}", estimate.files)),
        ("in the bucket", plan.share_in_remote.map(in_bucket).unwrap_or_default()),
        ("space", format!("{memory} of memory a job, {disk} of disk, a package of {package}")),
        ("or, generic", plan.generic.as_ref().map(|offer| describe_offer(offer, estimate)).unwrap_or_default()),
        ("or, slim", plan.slim.as_ref().map(|slim| describe_slim(slim, estimate)).unwrap_or_default()),
    ]);
    format!("{}: {}\n{fields}", plan.target, plan.path.display())
}

fn saving(other: &Estimate, own: &Estimate) -> String {
    let cpu = output::duration(Duration::from_secs(own.cpu_seconds.saturating_sub(other.cpu_seconds)));
    format!("saves about {cpu} of CPU and {}", output::size(own.package_bytes.saturating_sub(other.package_bytes)))
}

fn describe_offer(offer: &GenericOffer, own: &Estimate) -> String {
    let (archs, saving) = (output::list(&offer.archs), saving(&offer.estimate, own));
    format!("--arch '{archs}' covers the same GPUs with other machine code, and {saving}")
}

fn describe_slim(slim: &Estimate, own: &Estimate) -> String {
    format!("--slim keeps every routine and {}, but batched QR may be slower", saving(slim, own))
}
