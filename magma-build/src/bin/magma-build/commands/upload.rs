use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::{Result, UploadOutcome};

use crate::bucket::BucketOptions;
use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Upload {
    /// The tarballs or wheels
    #[arg(value_name = "PACKAGE", required = true)]
    packages: Vec<PathBuf>,
    /// The folder to publish in
    #[arg(long, value_name = "s3://BUCKET/PREFIX")]
    to: String,
    /// Really upload, as DRY_RUN=disabled also does
    #[arg(long)]
    publish: bool,
    /// Replace a different package that is published under the same name
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    bucket: BucketOptions,
}

impl Upload {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let publish = self.publish || std::env::var_os("DRY_RUN").is_some_and(|value| value == "disabled");
        let remote = self.bucket.remote(&self.to)?.publish(publish).force(self.force);
        let packages = packages::open_all(&self.packages)?;
        let uploads = session.builder()?.upload(&packages, &remote)?;
        if session.json {
            output::json(&uploads);
        }
        for upload in uploads.iter().filter(|_| !session.json) {
            let verb = match upload.outcome {
                UploadOutcome::DryRun => "would upload",
                UploadOutcome::AlreadyThere => "already there:",
                _ => "uploaded",
            };
            output::result(format_args!("{verb} {}", upload.url));
        }
        if !publish {
            output::note("this was a dry run; pass --publish, or set DRY_RUN=disabled, to upload");
        }
        Ok(ExitCode::SUCCESS)
    }
}
