use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::Result;

use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Install {
    /// The tarball: a path, or an https:// or s3:// URL. With --arch, also a folder of packages or s3://BUCKET/PREFIX
    #[arg(value_name = "PACKAGE|URL|FOLDER", required = true)]
    package: Vec<PathBuf>,
    /// Install the package that runs on these GPUs, such as sm_90, H100 or native
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    arch: Option<String>,
    /// The folder to put include/, lib/ and info/ in; other files in it are kept
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    /// The checksum that the tarball must have [default: that in the .sha256 file beside it]
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Write a modulefile for Lmod too, such as modules/magma/2.9.0.lua
    #[arg(long, value_name = "FILE")]
    modulefile: Option<PathBuf>,
    /// Overwrite files that are in the way, delete another MAGMA's libraries, and accept a package that needs a newer glibc
    #[arg(long)]
    force: bool,
    /// Take credentials from the EC2 instance's role, if the environment has none
    #[arg(long)]
    instance_role: bool,
}

impl Install {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let [package] = packages::exactly(&self.package);
        let install =
            magma_build::Install::new(package, &self.prefix).instance_role(self.instance_role).force(self.force);
        let install = self.arch.iter().fold(install, |install, list| install.arch(list));
        let install = self.sha256.iter().fold(install, |install, hex| install.sha256(hex));
        let install = self.modulefile.iter().fold(install, |install, file| install.modulefile(file));
        let installed = session.builder()?.install(&install)?;
        for what in &installed.unchecked {
            output::note(format_args!("{} could not check {what}", output::label("warning", output::YELLOW)));
        }
        if session.json {
            output::json(&installed);
        } else {
            output::result(format_args!("installed {} files in {}", installed.files, installed.prefix.display()));
        }
        Ok(ExitCode::SUCCESS)
    }
}
