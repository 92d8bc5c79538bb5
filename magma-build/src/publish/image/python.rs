//! Python packages in an image, in a virtual environment of their own.

use super::containerfile::Containerfile;
use crate::support::option_names::{BASE, PIP};
use crate::support::runner::{Runner, Tool};
use crate::support::shell::words;
use crate::support::{http, text};
use crate::{Error, Result};

const VENV: &str = "/opt/venv";

#[derive(Debug, Clone, Default)]
pub(super) struct Python {
    pub requirements: Vec<String>,
    pub index: Option<String>,
    pub prereleases: bool,
    pub modules: Vec<String>,
}

impl Python {
    pub fn installs(&self) -> bool {
        !self.requirements.is_empty()
    }

    pub fn check(&self) -> Result<()> {
        let refuse = |message: String, hint: &str| Err(Error::usage(message).with_hint(hint));
        if let Some(text) = self.requirements.iter().find(|text| !text.starts_with(|c: char| c.is_ascii_alphanumeric()))
        {
            return refuse(format!("{text:?} is not a requirement"), "write it like torch or 'numpy>=2'");
        }
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
        if let Some(name) = self.modules.iter().find(|name| !name.split('.').all(is_word)) {
            return refuse(format!("{name:?} is not a module's name"), "write it like torch.linalg");
        }
        // An image keeps every command that made it.
        if let Some(url) = self.index.iter().chain(&self.requirements).find(|url| http::public_url(url) != **url) {
            let message = format!("{} is given with a secret, which would stay in the image", http::public_url(url));
            return refuse(message, "use an index that needs none, such as a mirror on this network");
        }
        match (self.installs(), self.index.is_some() || self.prereleases) {
            (false, true) => {
                refuse("there is no Python package to take from the index".into(), &format!("name one with {PIP}"))
            }
            _ => Ok(()),
        }
    }

    /// Fails early if the base image lacks what pip needs.
    pub fn check_base(&self, base: &Runner) -> Result<()> {
        if self.installs() && base.answer(&Tool::new("python3").args(["-c", "import ensurepip, venv"]))?.is_none() {
            return Err(Error::toolchain(format!("there is no python3 with venv {}", base.place()))
                .with_hint(format!("choose a {BASE} that has it; Debian's package is python3-venv")));
        }
        Ok(())
    }

    pub fn install(&self, file: &mut Containerfile) {
        if !self.installs() {
            return;
        }
        file.run_as_root(&words!["python3", "-m", "venv", VENV]);
        let pip = words![self.interpreter(), "-m", "pip", "install", "--no-cache-dir", "--disable-pip-version-check"];
        let index = self.index.iter().map(|url| format!("--index-url={url}"));
        file.run_as_root(&words![..pip, ..index, ..self.prereleases.then_some("--pre"), "--", ..&self.requirements]);
        file.activate(VENV);
        file.label("magma-build.python.requirements", &self.requirements.join(" "));
        self.index.iter().for_each(|url| file.label("magma-build.python.index", url));
    }

    fn interpreter(&self) -> String {
        if self.installs() { format!("{VENV}/bin/python") } else { "python3".into() }
    }

    /// What pip chose, as `name==version`.
    pub fn installed(&self, image: &Runner) -> Result<String> {
        let freeze = Tool::new(self.interpreter()).args(["-m", "pip", "freeze", "--disable-pip-version-check"]);
        Ok(text::join(image.require(&freeze, "listing the Python packages")?.lines(), " "))
    }

    pub fn check_imports(&self, image: &Runner) -> Result<()> {
        for module in &self.modules {
            let import = ["-B", "-c", "import importlib, sys; importlib.import_module(sys.argv[1])", module];
            let output = image.run(&Tool::new(self.interpreter()).args(import))?;
            if !output.status.success() {
                let cause = output.stderr.lines().next_back().map_or_else(|| output.status.to_string(), str::to_owned);
                return Err(Error::audit(format!("{module} cannot be imported in the image: {cause}")).with_hint(
                    format!("name its package with {PIP}, or choose a {BASE} with what it loads; nothing was tagged"),
                ));
            }
        }
        Ok(())
    }
}
