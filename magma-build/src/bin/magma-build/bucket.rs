//! The flags of the commands that use a bucket.

use magma_build::{Remote, Result};

#[derive(clap::Args)]
pub struct BucketOptions {
    /// The canned ACL for the uploaded objects, such as public-read
    #[arg(long)]
    acl: Option<String>,
    /// Take credentials from the EC2 instance's role, if the environment has none
    #[arg(long)]
    instance_role: bool,
}

impl BucketOptions {
    pub fn remote(&self, url: &str) -> Result<Remote> {
        self.acl.iter().try_fold(Remote::new(url)?.instance_role(self.instance_role), |remote, acl| remote.acl(acl))
    }
}

#[derive(clap::Args)]
pub struct SurveyOptions {
    /// Show how much of the compiling this bucket would save; this downloads the source and the compilers
    #[arg(long, value_name = "s3://BUCKET/PREFIX", conflicts_with = "github_matrix")]
    remote: Option<String>,
    /// Take credentials from the EC2 instance's role, if the environment has none
    #[arg(long, requires = "remote")]
    instance_role: bool,
}

impl SurveyOptions {
    pub fn remote(&self) -> Result<Option<Remote>> {
        self.remote.as_ref().map(|url| Ok(Remote::new(url)?.instance_role(self.instance_role))).transpose()
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Building once across jobs")]
#[command(group = clap::ArgGroup::new("of_remote").args(["publish", "acl", "instance_role", "lease"]).multiple(true).requires("remote"))]
pub struct RemoteOptions {
    /// Download the package from this bucket if it was built from the same inputs, and otherwise any compiled steps
    #[arg(long, value_name = "s3://BUCKET/PREFIX")]
    remote: Option<String>,
    /// Upload the compiled steps and the package; if several jobs want the same package, one builds it and the others wait
    #[arg(long)]
    publish: bool,
    /// How long this job may stop responding before another one takes over its build [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    lease: Option<u64>,
    #[command(flatten)]
    bucket: BucketOptions,
}

impl RemoteOptions {
    pub fn apply(&self, builder: magma_build::Builder) -> Result<magma_build::Builder> {
        let Some(url) = &self.remote else { return Ok(builder) };
        let remote = self.bucket.remote(url)?.publish(self.publish);
        Ok(builder.remote(self.lease.map(std::time::Duration::from_secs).into_iter().fold(remote, Remote::lease)))
    }
}
