//! An installed package as an external of Spack.

use std::collections::BTreeSet;

use super::Package;
use crate::spec::data::GPUS;
use crate::support::option_names::ILP64;
use crate::support::text;
use crate::{Arch, Backend, Error, Result};

/// Spack has no name for PTX, nor for AMD's generic targets, so those stand as the GPUs that they are for.
fn spack_names(arch: &Arch) -> Vec<String> {
    let members = arch.amd().and_then(|arch| GPUS.hip.generic.get(&arch.processor));
    members.cloned().unwrap_or_else(|| vec![arch.cuda().map_or_else(|| arch.to_string(), |arch| arch.code())])
}

impl Package {
    /// The entry for Spack's `packages.yaml` that makes this package its MAGMA. It must have been opened with
    /// [`open_prefix`](Self::open_prefix), and is audited first.
    pub fn spack_entry(&self) -> Result<String> {
        let manifest = &self.manifest;
        let refuse = |problem: &str, hint| Err(Error::usage(format!("{} {problem}", manifest.name)).with_hint(hint));
        if !self.is_installed() {
            return refuse("is not installed", "run `magma-build install PACKAGE --prefix DIR`, and give that folder");
        }
        let (backend, variant) = match manifest.backend {
            Backend::Cuda => ("+cuda~rocm", "cuda_arch"),
            Backend::Hip => ("~cuda+rocm", "amdgpu_target"),
            _ => {
                return refuse(
                    "runs on the CPU emulator, and Spack would use it as a GPU package",
                    "use a GPU's package",
                );
            }
        };
        if manifest.integer_bits != 32 {
            return refuse(
                "has 64-bit integers, and Spack's packages expect 32",
                &format!("use a package built without {ILP64}"),
            );
        }
        let prefix = self.audited_in(&self.path)?;
        let prefix = prefix.to_str().ok_or_else(|| {
            Error::usage(format!("{} is not UTF-8, as YAML must be", prefix.display())).with_hint("rename the folder")
        })?;
        let switch = |is_on: bool, name: &str| format!("{}{name}", if is_on { '+' } else { '~' });
        let spec = format!(
            "magma@{}{backend}{}{} {variant}={}",
            manifest.magma_version,
            switch(manifest.fortran, "fortran"),
            switch(manifest.files.contains_key("lib/libmagma.so"), "shared"),
            text::join(manifest.archs.iter().flat_map(spack_names).collect::<BTreeSet<_>>(), ",")
        );
        let subset = "    # This MAGMA has only some routines. `magma-build verify PREFIX --routines-from PATH` checks that it has all that a program calls.\n";
        let note = if manifest.routines.is_some() { subset } else { "" };
        // A JSON string is a YAML string too.
        let [spec, prefix] = [spec.as_str(), prefix].map(|text| serde_json::json!(text));
        Ok(format!(
            "packages:\n  magma:\n    buildable: false\n{note}    externals:\n    - spec: {spec}\n      prefix: {prefix}\n"
        ))
    }
}
