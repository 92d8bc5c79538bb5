//! The platforms that magma-build makes packages for.

/// The names that one platform goes by.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Platform {
    /// Its name in magma-build, which is also the subfolder that its packages are written to.
    pub name: &'static str,
    /// The processor, as in a compiler's target triple and in a wheel's tag.
    pub cpu: &'static str,
    /// What containers and Debian call it.
    pub alias: &'static str,
    /// The processor's number in an ELF header.
    pub elf_machine: u16,
    /// Its folder under a CUDA toolkit's `targets/`.
    pub cuda_target: &'static str,
    /// Whether AMD releases ROCm for it.
    pub has_rocm: bool,
}

/// Linux on x86-64.
pub const X86_64: Platform = Platform {
    name: "linux-64",
    cpu: "x86_64",
    alias: "amd64",
    elf_machine: object::elf::EM_X86_64.0,
    cuda_target: "x86_64-linux",
    has_rocm: true,
};

/// Linux on 64-bit Arm servers.
pub const AARCH64: Platform = Platform {
    name: "linux-aarch64",
    cpu: "aarch64",
    alias: "arm64",
    elf_machine: object::elf::EM_AARCH64.0,
    cuda_target: "sbsa-linux",
    has_rocm: false,
};

/// The platform for which `is_wanted` holds.
pub fn find(is_wanted: impl Fn(&Platform) -> bool) -> Option<&'static Platform> {
    [&X86_64, &AARCH64].into_iter().find(|platform| is_wanted(platform))
}
