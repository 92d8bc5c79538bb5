//! One row for each platform that packages can be built for.

pub(crate) struct Platform {
    /// The subfolder of `--out` that its packages go in.
    pub folder: &'static str,
    /// The start of its compilers' target triples.
    pub cpu: &'static str,
    pub elf_machine: u16,
}

pub(crate) const LINUX_64: Platform =
    Platform { folder: "linux-64", cpu: "x86_64", elf_machine: object::elf::EM_X86_64.0 };
