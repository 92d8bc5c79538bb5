use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::Result;

use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Image {
    /// The packages to install: at most one for ROCm, and one for each CUDA version
    #[arg(value_name = "PACKAGE", required = true)]
    packages: Vec<PathBuf>,
    /// The image to start from, with the toolkit's libraries
    #[arg(long, value_name = "IMAGE")]
    base: String,
    /// The new image's name, which may hold {date} and {commit}; repeatable
    #[arg(long, value_name = "NAME", required = true)]
    tag: Vec<String>,
    /// Also unpack a tarball into a folder of the image; repeatable
    #[arg(long, value_name = "TARBALL:DIR", value_parser = addition)]
    add: Vec<(String, String)>,
    /// Also install a Python package into /opt/venv, which goes first on the PATH; repeatable
    #[arg(long, value_name = "REQUIREMENT")]
    pip: Vec<String>,
    /// The package index for --pip [default: pip's own]
    #[arg(long, value_name = "URL")]
    pip_index: Option<String>,
    /// Let pip take pre-releases
    #[arg(long)]
    pip_pre: bool,
    /// A Python module that must import before the image is tagged; repeatable
    #[arg(long, value_name = "MODULE")]
    import: Vec<String>,
    /// Also check out a branch, tag or commit, with its submodules, in a folder of the image
    #[arg(long, value_name = "URL[#REVISION]:DIR", value_parser = checkout)]
    git: Option<(String, String)>,
    /// An extra label for the image; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    label: Vec<(String, String)>,
    /// Do not pull the base image
    #[arg(long)]
    offline: bool,
}

fn addition(text: &str) -> Result<(String, String), &'static str> {
    let (tarball, folder) = text.rsplit_once(':').ok_or("write it like miopen.tar.gz:/opt/rocm")?;
    Ok((tarball.into(), folder.into()))
}

fn checkout(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.rsplit_once(':').filter(|(_, folder)| !folder.starts_with("//"));
    parts.map(|(repository, folder)| (repository.into(), folder.into())).ok_or("write it like URL#main:/opt/source")
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it like org.opencontainers.image.vendor=Example")?;
    Ok((key.into(), value.into()))
}

impl Image {
    pub fn run(self, session: &Session) -> Result<ExitCode> {
        let image = magma_build::Image::new(&self.base).offline(self.offline);
        let image = packages::open_all(&self.packages)?.into_iter().fold(image, magma_build::Image::package);
        let image = self.tag.iter().fold(image, |image, name| image.tag(name));
        let image = self.add.iter().fold(image, |image, (tarball, folder)| image.tarball(tarball, folder));
        let image = self.label.iter().fold(image, |image, (key, value)| image.label(key, value));
        let image = self.pip.iter().fold(image, |image, name| image.pip(name)).pip_prereleases(self.pip_pre);
        let image = self.pip_index.iter().fold(image, |image, url| image.pip_index(url));
        let image = self.import.iter().fold(image, |image, module| image.import(module));
        let image = self.git.iter().fold(image, |image, (repository, folder)| image.checkout(repository, folder));
        let built = session.builder()?.image(&image)?;
        if session.json {
            output::json(&built);
        } else {
            built.tags.iter().for_each(output::result);
        }
        Ok(ExitCode::SUCCESS)
    }
}
