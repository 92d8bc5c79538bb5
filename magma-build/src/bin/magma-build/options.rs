//! The build options as flags. The library gives them their meaning.

use std::path::{Path, PathBuf};

use clap::Args;
use magma_build::{Builder, Config, Options, Result, Target};

/// Where the tools and the inputs are on this machine.
#[derive(Args)]
#[command(next_help_heading = "This machine")]
pub struct MachineOptions {
    /// The CUDA or ROCm to use; with several versions, one package is built for each
    #[arg(long, value_name = "VERSION|DIR")]
    toolkit: Option<String>,
    /// Run the tools in an image (podman or docker) or a root directory (bubblewrap)
    #[arg(long, value_name = "IMAGE|DIR")]
    container: Option<String>,
    /// Where MAGMA comes from: upstream, debian, an archive, a folder, a URL or git+URL#REF
    #[arg(long)]
    source: Option<String>,
    /// The BLAS and LAPACK [default: openblas]; several libraries go in one value, with ; between them
    #[arg(long, value_name = "openblas|mkl|mkl-static|PATH")]
    blas: Option<String>,
    /// How many compilers may run at once [default: the number of cores, or fewer if memory is short]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// Fail instead of downloading anything
    #[arg(long)]
    offline: bool,
}

/// Flags that are passed on to the compilers and the linker.
#[derive(Args)]
pub struct ToolFlags {
    /// An extra flag for the C++ compiler, for files that have no kernels; repeatable
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    cxx_flag: Vec<String>,
    /// An extra flag for nvcc or hipcc; repeatable
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    device_flag: Vec<String>,
    /// An extra flag for linking, as the C++ compiler takes it; repeatable
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    link_flag: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "What to build")]
pub struct BuildOptions {
    /// The targets to build, as the configuration file names them [default: all of them]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The configuration file [default: magma-build.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Architectures, such as sm_90, '8.0;9.0+PTX', gfx90a:xnack- or native; cpu runs the kernels on an emulator
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    arch: Vec<String>,
    /// The machine that the package is for [default: this one]
    #[arg(long, value_name = "linux-64|linux-aarch64")]
    platform: Option<String>,
    /// Build only these routines and what they call: gemm, dgetrf_gpu, a symbol, or a set such as pytorch or jax
    #[arg(long, value_name = "LIST")]
    routines: Vec<String>,
    /// Add the routines that a source file, a folder of sources, a library, a program or an object calls; repeatable
    #[arg(long, value_name = "PATH")]
    routines_from: Vec<String>,
    /// Make libmagma.a [default for CUDA]
    #[arg(long = "static")]
    static_library: bool,
    /// Make libmagma.so [default for ROCm]
    #[arg(long)]
    shared: bool,
    /// MAGMA's version [default: that of a local or git source, or else 2.9.0]
    #[arg(long, value_name = "V")]
    magma_version: Option<String>,
    /// Allow a release, or a pairing with a toolkit, that was never tried
    #[arg(long)]
    allow_untested: bool,
    /// The checksum that the source must have
    #[arg(long, value_name = "HEX")]
    sha256: Option<String>,
    /// Apply a unified diff, or builtin:NAME; repeatable
    #[arg(long, value_name = "FILE")]
    patch: Vec<PathBuf>,
    /// Leave out a built-in patch; `plan` lists them; repeatable
    #[arg(long, value_name = "NAME")]
    without_patch: Vec<String>,
    #[command(flatten)]
    flags: ToolFlags,
    /// Use 64-bit integers
    #[arg(long)]
    ilp64: bool,
    /// Use OpenMP in host code
    #[arg(long)]
    openmp: bool,
    /// Build libmagma_sparse too; this turns on --openmp
    #[arg(long)]
    sparse: bool,
    /// Build MAGMA's Fortran modules too, with gfortran or FC
    #[arg(long)]
    fortran: bool,
    /// Leave out the register-tuned kernels of batched QR, which take half of a whole build; batched QR may be slower
    #[arg(long)]
    slim: bool,
    /// Make one package for each architecture; `install --arch` picks among them
    #[arg(long)]
    per_arch: bool,
    /// The build number, which ends the package's name [default: 1]
    #[arg(long, value_name = "N")]
    build_number: Option<u32>,
    /// The package's name [default: magma-{backend}{toolkit}{variant}-{version}-{build}]
    #[arg(long, value_name = "TEMPLATE")]
    name: Option<String>,
    /// The folder for packages [default: dist]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a package of the same name even if it has architectures, libraries or routines that the new one lacks
    #[arg(long)]
    force: bool,
    /// A tarball's compression, whl for a Python wheel, or dir for a folder that is ready to use [default: bz2]
    #[arg(long, value_name = "bz2|gz|zst|whl|dir")]
    format: Option<String>,
    /// Start the compilers through a compiler cache
    #[arg(long, value_name = "sccache|ccache")]
    launcher: Option<String>,
    /// Split the files into N shards, compile shard I into the cache, and make no package
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
    #[command(flatten)]
    machine: MachineOptions,
}

/// Sets only the options that were given, so that the others come from the environment or the configuration file.
macro_rules! given {
    ($flags:ident onto $options:expr; text: $($text:ident)*; path: $($path:ident)*; number: $($number:ident)*; switch: $($switch:ident)*) => {{
        let options = $options;
        $(let options = $flags.$text.iter().fold(options, |options, value| options.$text(value));)*
        $(let options = $flags.$path.iter().fold(options, Options::$path);)*
        $(let options = $flags.$number.into_iter().fold(options, Options::$number);)*
        $(let options = if $flags.$switch { options.$switch(true) } else { options };)*
        options
    }};
}

impl MachineOptions {
    pub fn options(&self) -> Options {
        given!(self onto Options::new(); text: toolkit container source blas; path: ; number: jobs; switch: offline)
    }
}

impl ToolFlags {
    pub fn add_to(&self, options: Options) -> Options {
        given!(self onto options; text: cxx_flag device_flag link_flag; path: ; number: ; switch: )
    }
}

impl BuildOptions {
    /// The builder with the configuration file loaded, and the targets that were chosen.
    pub fn resolve(&self, builder: Builder) -> Result<(Builder, Vec<Target>)> {
        let file = self.config.as_deref().or(Some(Path::new(Config::FILE_NAME)).filter(|file| file.exists()));
        let builder = builder.config(file.map(Config::load).transpose()?.unwrap_or_default());
        let options = given!(self onto self.flags.add_to(self.machine.options());
            text: arch platform routines routines_from magma_version sha256 without_patch
                name format launcher shard;
            path: patch out;
            number: build_number;
            switch: static_library shared allow_untested ilp64 openmp sparse fortran slim per_arch force);
        let targets = builder.named_targets(&options, &self.targets.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok((builder, targets))
    }
}
