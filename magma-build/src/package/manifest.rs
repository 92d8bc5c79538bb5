//! `info/manifest.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::platform::Platform;
use crate::support::option_names::PLATFORM;
use crate::{Arch, Backend, Error, Result};

/// What a package holds, and what it was built with. The fields are the JSON keys.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    /// The version of the package format.
    pub format: u32,
    /// The file name that it was built under, without the extension.
    pub name: String,
    /// MAGMA's version, such as `2.9.0`.
    pub magma_version: String,
    /// The machine that it is for: `linux-64` or `linux-aarch64`.
    #[serde(default = "only_released_platform")]
    pub platform: String,
    /// CUDA, HIP, or the CPU emulator.
    pub backend: Backend,
    /// The compiler's own major and minor version, such as `13.0`.
    pub toolkit_version: String,
    /// The code that every device object holds.
    pub archs: Vec<Arch>,
    /// The build number, which ends the name.
    pub build_number: u32,
    /// The routines that were asked for; `None` for the whole library.
    pub routines: Option<Vec<String>>,
    /// The file names of the patches that were applied, in order. Packages from before release 0.2.0 have these in
    /// their recipe only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patches: Option<Vec<String>>,
    /// The built-in fixes that it has or does not need. Packages from before release 0.2.0 do not record them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fixes: Option<Vec<String>>,
    /// The width of `magma_int_t`, and so of LAPACK's integers.
    pub integer_bits: u32,
    /// Whether host code uses OpenMP.
    pub openmp: bool,
    /// Whether it has MAGMA's Fortran modules.
    #[serde(default)]
    pub fortran: bool,
    /// Whether the register-tuned kernels of batched QR were left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub slim: bool,
    /// The BLAS and LAPACK that it is for: `openblas`, `mkl`, `mkl-static`, or file names with `;` between them.
    pub blas: String,
    /// Whether any of its routines calls that BLAS or LAPACK.
    pub needs_lapack: bool,
    /// Each tool's version.
    pub tools: BTreeMap<String, String>,
    /// A digest of the recipe, the source, the tools and every file that they read: packages with the same have
    /// the same bytes.
    pub inputs: String,
    /// The same without the files that the tools read, so it is known before a build. Release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declared_inputs: Option<String>,
    /// Its libraries.
    pub libraries: Vec<Library>,
    /// What to link after the static libraries, as `-l` takes it.
    pub link_libraries: Vec<String>,
    /// The static libraries that were linked into its shared ones, each with the path of its licence.
    #[serde(default)]
    pub embedded: BTreeMap<String, String>,
    /// The shared libraries that must be found when a program runs.
    pub runtime_libraries: Vec<String>,
    /// Whether its shared libraries have full RELRO and a stack that is not executable. Release 0.1.0's need not.
    #[serde(default)]
    pub hardened: bool,
    /// The newest symbol version that it needs of each of `GLIBC`, `GLIBCXX` and `CXXABI`.
    pub requires: BTreeMap<String, String>,
    /// Every file but the manifest, by its path.
    pub files: BTreeMap<String, FileRecord>,
}

/// A library in a package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Library {
    /// Its path in the package.
    pub path: String,
    /// How many of the files compiled into it have device code.
    pub device_objects: usize,
}

/// A file in a package.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileRecord {
    /// Its size in bytes.
    pub size: u64,
    /// Its SHA-256.
    pub sha256: String,
}

fn only_released_platform() -> String {
    Platform::default().to_string()
}

impl Manifest {
    pub(crate) const FORMAT: u32 = 1;
    pub(crate) const PATH: &str = "info/manifest.json";
    pub(crate) const MAX_BYTES: u64 = 32_000_000;

    /// Fails if its code is for another kind of machine than this one.
    pub(crate) fn check_runs_here(&self) -> Result<()> {
        let host = Platform::host();
        if self.platform == host.row().name {
            return Ok(());
        }
        Err(Error::usage(format!("{} is for {}, and this machine is {host}", self.name, self.platform))
            .with_hint(format!("use the package that was built with {PLATFORM} {host}")))
    }

    pub(crate) fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Format {
            format: u32,
        }
        let unreadable = |error: serde_json::Error| {
            Error::audit(format!("its manifest cannot be read: {error}"))
                .with_hint("get the file again from its origin")
                .caused_by(error)
        };
        let Format { format } = serde_json::from_slice(json).map_err(unreadable)?;
        if format != Self::FORMAT {
            return Err(Error::audit(format!(
                "it has package format {format}, and this magma-build reads {}",
                Self::FORMAT
            ))
            .with_hint("use a newer magma-build"));
        }
        serde_json::from_slice(json).map_err(unreadable)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::spec::properties::cuda_arch;
    use crate::support::testing::config;

    const SAMPLE: &str = r#"{"format":1,"name":"n","magma_version":"2.9.0","backend":"cuda","toolkit_version":"13.0",
        "archs":["sm_90"],"build_number":1,"routines":null,"integer_bits":32,"openmp":false,"blas":"mkl","needs_lapack":false,
        "tools":{},"inputs":"","libraries":[{"path":"l","device_objects":1}],"link_libraries":[],"runtime_libraries":[],
        "requires":{},"files":{"l":{"size":1,"sha256":"0"}},"from_a_later_release":true}"#;

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn a_manifest_reads_back(name: String, archs in prop::collection::vec(cuda_arch(), 0..4)) {
            let manifest = Manifest { name, archs, ..Manifest::parse(SAMPLE.as_bytes()).unwrap() };
            prop_assert_eq!(Manifest::parse(&serde_json::to_vec(&manifest).unwrap()).unwrap(), manifest);
        }

        #[test]
        fn a_damaged_one_is_read_or_fails_the_audit(place in 0..SAMPLE.len(), value: u8) {
            let mut json = SAMPLE.as_bytes().to_vec();
            json[place] = value;
            prop_assert!(Manifest::parse(&json).err().is_none_or(|error| error.kind() == crate::ErrorKind::Audit));
        }
    }
}
