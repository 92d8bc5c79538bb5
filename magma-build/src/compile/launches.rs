//! The check of every kernel launch: the generated file that makes it, and the renaming that sends launches there.
//!
//! Only symbols of the host code change, so the kernels keep their machine code, and a user's own are covered too.

use std::path::Path;

use super::sources;
use super::unit::Unit;
use crate::Result;
use crate::platform::binary::Symbols;
use crate::spec::Backend;
use crate::support::{files, text};

const SOURCE: &str = "generated/magma_build_errors.cpp";
const CHECKED: &str = "magma_build_checked_";
pub(super) const SET_HANDLER: &str = "magma_build_set_error_handler";

/// The functions of a runtime that the generated file stands in for.
struct Runtime {
    /// What the compiler's code for `<<<…>>>` calls just before it launches.
    pop: &'static str,
    launches: &'static [&'static str],
    others: &'static [&'static str],
}

const CUDA: Runtime = Runtime {
    pop: "__cudaPopCallConfiguration",
    launches: &[
        "cudaLaunchKernel",
        "cudaLaunchKernel_ptsz",
        "__cudaLaunchKernel",
        "__cudaLaunchKernel_ptsz",
        "cudaLaunchCooperativeKernel",
        "cudaLaunchCooperativeKernel_ptsz",
    ],
    others: &["__cudaPushCallConfiguration", "__cudaRegisterFunction", "__cudaGetKernel"],
};

const HIP: Runtime = Runtime {
    pop: "__hipPopCallConfiguration",
    launches: &["hipLaunchKernel", "hipLaunchKernel_spt", "hipLaunchCooperativeKernel"],
    others: &["__hipPushCallConfiguration", "__hipRegisterFunction"],
};

impl Runtime {
    /// The emulator makes the check by itself.
    fn of(backend: Backend) -> Option<&'static Self> {
        match backend {
            Backend::Cuda => Some(&CUDA),
            Backend::Hip => Some(&HIP),
            Backend::Cpu | Backend::CpuHip => None,
        }
    }

    fn functions(&self) -> impl Iterator<Item = &'static str> {
        self.launches.iter().chain(self.others).copied().chain([self.pop])
    }
}

pub(super) fn unit(backend: Backend, folder: &Path) -> Result<Unit> {
    let define = |name: &&str| {
        let bytes = if *name == "hipLaunchCooperativeKernel" { "unsigned" } else { "size_t" };
        format!("LAUNCH({name}, {bytes})\n")
    };
    let launches = text::join(Runtime::of(backend).iter().flat_map(|runtime| runtime.launches).map(define), "");
    let template = include_str!("../../templates/magma_build_errors.cpp");
    let source = text::fill(
        template,
        &[
            ("BACKEND", &backend.built_from().to_string()),
            ("IS_EMULATED", if backend.is_emulated() { "1" } else { "0" }),
            ("LAUNCHES", &launches),
        ],
    );
    files::write(&folder.join(SOURCE), source)?;
    sources::unit(SOURCE, false, false, folder)
}

/// The flags with which objcopy sends a kernel object's launches through the check.
pub(super) fn renaming(backend: Backend) -> impl Iterator<Item = String> {
    let functions = Runtime::of(backend).into_iter().flat_map(Runtime::functions);
    functions.map(|name| format!("--redefine-sym={name}={CHECKED}{name}"))
}

/// Describes how an object or a library launches kernels without the check, if it does.
pub(crate) fn bypass(symbols: &Symbols, backend: Backend) -> Option<String> {
    // A shared libmagma holds the check itself, which does call the runtime. Its objects were looked at for the link.
    let is_subject = symbols.registers_device_code() && !symbols.defined.contains(SET_HANDLER);
    let runtime = Runtime::of(backend).filter(|_| is_subject)?;
    if let Some(name) = runtime.functions().find(|name| symbols.undefined.contains(*name)) {
        return Some(format!("calls {name} directly, so a refused launch would go unnoticed"));
    }
    let calls = |name: &&str| symbols.undefined.contains(&format!("{CHECKED}{name}"));
    (calls(&runtime.pop) && !runtime.launches.iter().any(calls))
        .then(|| "launches kernels through a function that magma-build does not know, and cannot check".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_through_the_runtime_or_through_an_unknown_function_is_a_bypass() {
        let problem = |imports: &str| {
            let imports = format!("__cudaRegisterFatBinary {}", imports.replace('+', CHECKED));
            let symbols = Symbols { undefined: imports.split(' ').map(String::from).collect(), ..Symbols::default() };
            bypass(&symbols, Backend::Cuda)
        };
        assert_eq!(problem("+__cudaPopCallConfiguration +__cudaLaunchKernel"), None);
        assert!(problem("+__cudaPopCallConfiguration cudaLaunchKernel").unwrap().starts_with("calls cudaLaunchKernel"));
        assert!(problem("+__cudaPopCallConfiguration __cudaLaunchAnew").unwrap().contains("does not know"));
    }
}
