//! The flags of the commands that use a bucket.

use magma_build::{Remote, Result};

#[derive(clap::Args)]
pub struct BucketOptions {
    /// The canned ACL of what is published, such as public-read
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
    /// Say what share of the compiling is in this bucket; it fetches the source and the compilers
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
    /// Take the package from here if it was built from the same inputs, or else the steps that are here
    #[arg(long, value_name = "s3://BUCKET/PREFIX")]
    remote: Option<String>,
    /// Upload each step as it ends, and the package; of several jobs that want one package, one builds and the others wait
    #[arg(long)]
    publish: bool,
    /// How long this job may fall silent before another takes over [default: 120]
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
