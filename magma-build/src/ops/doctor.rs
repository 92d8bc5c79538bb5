//! A survey of the machine: what a build would find, and what it would miss.

use serde::Serialize;

use crate::platform::Platform;
use crate::spec::data::GPUS;
use crate::support::runner::{Runner, Tool};
use crate::support::{resources, text};
use crate::toolchain::{self, BuildTools, HostCompiler, gpus};
use crate::{Backend, Builder, Config, Options, Result};

/// One line of [`Builder::doctor`]'s survey.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What was looked for.
    pub name: String,
    /// Whether it is there.
    pub found: bool,
    /// Its version and path if it was found, and otherwise what its absence means.
    pub detail: String,
}

impl Finding {
    fn new(name: &str, detail: Option<String>, if_missing: &str) -> Self {
        Self { name: name.to_owned(), found: detail.is_some(), detail: detail.unwrap_or_else(|| if_missing.to_owned()) }
    }
}

const HOST_TOOLS: [(&str, &str); 5] = [
    ("pip3", "needed to download CUDA, CMake, Ninja or MKL"),
    ("git", "needed for a git source only"),
    ("bwrap", "needed only to build in a root directory"),
    ("podman", "podman or docker is needed only to build in an image"),
    ("docker", "docker or podman is needed only to build in an image"),
];

impl Builder {
    /// Looks for tools, toolkits and GPUs, on the host or in `container`. Installs nothing.
    pub fn doctor(&self, container: Option<&str>) -> Result<Vec<Finding>> {
        let options = Options::new()
            .arch(if Platform::host().row().has_rocm { "sm_90 gfx942" } else { "sm_90" })
            .allow_untested(true);
        let options = container.into_iter().fold(options, Options::container);
        let environment = self.environment.clone().with("DESIRED_CUDA", "").with("DESIRED_ROCM", "");
        let targets = self.clone().config(Config::default()).environment(environment).targets(&options)?;
        let host = Runner::host(&self.cancel);
        let runner = Runner::new(targets[0].container.as_deref(), &self.cache, true, &self.cancel)?;
        let will_download = |title: &str| format!("a build downloads {title} into the cache");

        let mut findings = Vec::new();
        for target in &targets {
            let backend: Backend = target.backend();
            let (toolkit, if_missing) = match toolchain::locate(target, &runner, &self.cache) {
                Ok(found) => (found, will_download(&format!("CUDA {}", GPUS.cuda.provisioned))),
                Err(error) => (None, format!("{error}; {}", error.hint().unwrap_or_default())),
            };
            let detail = toolkit.map(|toolkit| format!("{} in {}", toolkit.version, toolkit.root.display()));
            findings.push(Finding::new(backend.toolkit(), detail, &if_missing));
        }
        findings.push(match HostCompiler::installed(targets[0].cxx.as_deref(), Platform::host(), &runner) {
            Ok(compilers) => {
                let describe = |compiler: &HostCompiler| {
                    Some(format!("{} at {}", compiler.version(&runner).ok()?, compiler.path.display()))
                };
                Finding::new("C++", compilers.iter().find_map(describe), "every build needs one: install g++")
            }
            Err(error) => Finding::new("C++", None, &error.to_string()),
        });
        let binutils = runner
            .answer(&Tool::new("objcopy").arg("--version"))?
            .and_then(|text| text.lines().next().map(str::to_owned));
        findings.push(Finding::new("binutils", binutils, "every build needs them: install binutils"));
        for (name, tool) in BuildTools::survey(&runner, &self.cache)? {
            let detail = tool.map(|tool| format!("{} at {}", tool.version, tool.path.display()));
            findings.push(Finding::new(name, detail, &will_download("it")));
        }
        for (name, if_missing) in HOST_TOOLS {
            findings.push(Finding::new(
                name,
                host.which(&[name])?.pop().map(|(_, path)| path.display().to_string()),
                if_missing,
            ));
        }
        let gpus = text::join(gpus::detect(&host)?.iter().map(|(name, arch)| format!("{name} ({arch})")), ", ");
        findings.push(Finding::new("GPU", Some(gpus).filter(|list| !list.is_empty()), "none is needed to build"));
        let size = |bytes: Option<u64>| bytes.map_or("unknown".into(), text::size);
        let machine = format!("{} cores, {} of memory", resources::cores(), size(resources::memory()));
        let cache = format!("{}, {} free", self.cache.path().display(), size(resources::free_disk(self.cache.path())));
        findings.extend([Finding::new("machine", Some(machine), ""), Finding::new("cache", Some(cache), "")]);
        Ok(findings)
    }
}
