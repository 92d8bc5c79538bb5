use std::path::PathBuf;
use std::process::ExitCode;

use magma_build::Result;

use crate::{Session, output, packages};

#[derive(clap::Args)]
pub struct Image {
    /// The tarballs, at most one for ROCm and one for each CUDA version
    #[arg(value_name = "PACKAGE", required = true)]
    packages: Vec<PathBuf>,
    /// The image to start from, with the toolkit's libraries
    #[arg(long, value_name = "IMAGE")]
    base: String,
    /// The new image's name; repeatable
    #[arg(long, value_name = "NAME", required = true)]
    tag: Vec<String>,
    /// Also unpack a tarball into a folder of the image; repeatable
    #[arg(long, value_name = "TARBALL:DIR", value_parser = addition)]
    add: Vec<(String, String)>,
    /// One more label; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    label: Vec<(String, String)>,
    /// Do not pull the base
    #[arg(long)]
    offline: bool,
}

fn addition(text: &str) -> Result<(String, String), &'static str> {
    let (tarball, folder) = text.rsplit_once(':').ok_or("write it like miopen.tar.gz:/opt/rocm")?;
    Ok((tarball.into(), folder.into()))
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
        let built = session.builder()?.image(&image)?;
        if session.json {
            output::json(&built);
        } else {
            built.tags.iter().for_each(output::result);
        }
        Ok(ExitCode::SUCCESS)
    }
}
