//! The ecosystem's environment variables, as a layer of options.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Backend;
use super::setting::Setting;
use crate::support::option_names::{BLAS, CXX_FLAG, DEVICE_FLAG, LINK_FLAG};
use crate::support::text;

/// The environment variables that a build reads. The default value has none set.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
}

struct Names {
    archs: &'static [&'static str],
    version: &'static str,
    home: &'static [&'static str],
}

fn names(backend: Backend) -> Names {
    match backend {
        Backend::Cuda | Backend::Cpu => Names {
            archs: &["CUDA_ARCH_LIST", "TORCH_CUDA_ARCH_LIST"],
            version: "DESIRED_CUDA",
            home: magma_info::toolkit::CUDA.variables,
        },
        Backend::Hip | Backend::CpuHip => {
            Names { archs: &["PYTORCH_ROCM_ARCH"], version: "DESIRED_ROCM", home: magma_info::toolkit::ROCM.variables }
        }
    }
}

/// The names of those variables. They are in a file so that build.rs can watch the same ones.
const VARIABLES: &str = include_str!("../../data/variables.txt");

/// Variables that other build systems obey, each group after the option that does its job here. Obeying them would change
/// a package in a way that its recipe does not record.
fn ignored_variables() -> [(String, &'static [&'static str]); 6] {
    [
        (CXX_FLAG.to_string(), &["CFLAGS", "CPPFLAGS", "CXXFLAGS"]),
        (
            DEVICE_FLAG.to_string(),
            &[
                "CUDAFLAGS",
                "HIPCC_COMPILE_FLAGS_APPEND",
                "HIPFLAGS",
                "NVCCFLAGS",
                "NVCC_APPEND_FLAGS",
                "NVCC_PREPEND_FLAGS",
            ],
        ),
        (LINK_FLAG.to_string(), &["LDFLAGS"]),
        (format!("{CXX_FLAG}=-I"), &["CPATH", "CPLUS_INCLUDE_PATH"]),
        (format!("{BLAS} or {LINK_FLAG}=-L"), &["LIBRARY_PATH"]),
        ("CXX".into(), &["CUDAHOSTCXX", "NVCC_CCBIN"]),
    ]
}

const BACKENDS: [Backend; 2] = [Backend::Cuda, Backend::Hip];

impl Environment {
    /// The variables of this process.
    pub fn current() -> Self {
        VARIABLES.lines().fold(Self::default(), |all, name| all.with(name, &std::env::var(name).unwrap_or_default()))
    }

    /// Sets a variable; an empty value unsets it.
    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        match value.trim() {
            "" => self.variables.remove(name),
            value => self.variables.insert(name.to_owned(), value.to_owned()),
        };
        self
    }

    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    /// One sentence that names the variables which are set and have no effect, and what to use instead.
    pub(crate) fn ignored(&self) -> Option<String> {
        let advice = |(instead, names): &(String, &[&str])| {
            let set: Vec<_> = names.iter().filter(|name| self.get(name).is_some()).collect();
            (!set.is_empty()).then(|| format!("{} (use {instead})", text::join(set, " and ")))
        };
        let all: Vec<_> = ignored_variables().iter().filter_map(advice).collect();
        (!all.is_empty()).then(|| format!("the build ignores {}", all.join(", ")))
    }

    pub(crate) fn toolkit_folder(&self, backend: Backend) -> Option<PathBuf> {
        std::path::absolute(self.toolkit_home(backend)?.text()).ok()
    }

    pub(super) fn get(&self, name: &str) -> Option<Setting> {
        assert!(VARIABLES.lines().any(|known| known == name), "{name}");
        let value = self.variables.get(name)?;
        Some(Setting { values: vec![value.clone()], origin: name.to_owned(), base: PathBuf::new() })
    }

    fn first(&self, names: &[&str]) -> Option<Setting> {
        names.iter().find_map(|name| self.get(name))
    }

    pub(super) fn toolkit_version(&self, backend: Backend) -> Option<Setting> {
        // PyTorch's jobs also put `rocm6.4`, `cpu` or `xpu` in DESIRED_CUDA.
        let for_another =
            |text: String| backend == Backend::Cuda && ["rocm", "cpu", "xpu"].iter().any(|p| text.starts_with(p));
        self.get(names(backend).version).filter(|setting| !for_another(setting.text()))
    }

    pub(super) fn toolkit_home(&self, backend: Backend) -> Option<Setting> {
        self.first(names(backend).home)
    }

    /// Images often set both vendors' lists; then a DESIRED_ variable says which one is meant.
    pub(super) fn archs(&self) -> Option<Setting> {
        let mut lists: Vec<_> = BACKENDS.into_iter().filter_map(|b| Some((b, self.first(names(b).archs)?))).collect();
        if lists.iter().any(|(backend, _)| self.toolkit_version(*backend).is_some()) {
            lists.retain(|(backend, _)| self.toolkit_version(*backend).is_some());
        }
        lists.into_iter().map(|(_, list)| list).reduce(|first, second| Setting {
            values: [first.values, second.values].concat(),
            origin: format!("{} and {}", first.origin, second.origin),
            base: first.base,
        })
    }
}
