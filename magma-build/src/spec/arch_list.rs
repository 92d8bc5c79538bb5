//! The one parser for architecture lists, in every spelling that the ecosystem uses.

use std::collections::BTreeSet;

use super::arch::{AmdArch, Arch, CudaArch, Gpu};
use crate::spec::data::GPUS;
use crate::support::option_names::TOOLKIT;
use crate::support::text;
use crate::{Error, Result};

/// Any of these may be in a compiler's own list.
const LATER_NUMBERS: std::ops::Range<u32> = 100..200;

/// Answers `native` with the GPUs of this machine.
pub(crate) type Native<'a> = &'a dyn Fn() -> Result<Vec<Arch>>;

/// Compiler flags that stand before a name.
pub(super) const FLAGS: &[&str] = &[
    "-gencode",
    "--generate-code",
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
    "code",
    "--offload-arch",
    "--amdgpu-target",
];

impl Arch {
    /// Reads a list in any of the ecosystem's spellings, into sorted canonical names.
    ///
    /// ```
    /// let archs = magma_build::Arch::parse_list("8.0;9.0+PTX")?;
    /// assert_eq!(archs.iter().map(ToString::to_string).collect::<Vec<_>>(), ["sm_80", "sm_90", "compute_90"]);
    /// # Ok::<(), magma_build::Error>(())
    /// ```
    pub fn parse_list(list: &str) -> Result<Vec<Self>> {
        parse(list, &|| Err(Error::usage("`native` cannot be used here").with_hint("name the architecture")))
    }
}

pub(crate) fn parse(list: &str, native: Native) -> Result<Vec<Arch>> {
    let lower = list.to_lowercase();
    let names = names(&lower)?;
    let mut archs = BTreeSet::new();
    // To CMake, whose spelling such a list is in, a bare number is both machine code and PTX.
    let is_cmakes = names.iter().any(|name| name.ends_with("-real") || name.ends_with("-virtual"));
    for name in names.iter().filter(|name| is_cmakes || **name != "90a") {
        let is_bare = CudaArch::from_code(name, false).is_some();
        archs.extend(if *name == "native" { native()? } else { parse_name(name)? });
        archs.extend(if is_cmakes && is_bare { parse_name(&format!("compute_{name}"))? } else { Vec::new() });
    }
    // Both vendors have a 90a, so only the other names in the list can show which one is meant.
    if names.contains(&"90a") && !is_cmakes {
        if archs.iter().all(|arch| arch.cuda().is_none()) || archs.iter().any(|arch| arch.amd().is_some()) {
            return Err(Error::usage("`90a` is ambiguous").with_hint("did you mean `sm_90a` or `gfx90a`?"));
        }
        archs.extend(parse_name("sm_90a")?);
    }
    if archs.is_empty() {
        return Err(Error::usage("the architecture list is empty").with_hint("name one, such as sm_90 or gfx942"));
    }
    Ok(archs.into_iter().collect())
}

/// The list's names, without the compiler flags around them.
fn names(list: &str) -> Result<Vec<&str>> {
    let mut names = Vec::new();
    let mut items = text::items(list).peekable();
    while let Some(mut item) = items.next() {
        while let Some((_, rest)) = item.split_once('=').filter(|(flag, _)| FLAGS.contains(flag)) {
            item = rest;
        }
        // In -gencode, `arch=` only picks the front end; `code=` says what is kept.
        if item.starts_with("arch=") {
            if !items.peek().is_some_and(|next| next.starts_with("code=")) {
                return Err(Error::usage(format!("`{item}` has no `code=` after it"))
                    .with_hint("write it like -gencode arch=compute_90,code=sm_90, or just sm_90"));
            }
        } else if !item.is_empty() && !FLAGS.contains(&item) {
            names.push(item);
        }
    }
    Ok(names)
}

fn parse_name(name: &str) -> Result<Vec<Arch>> {
    match name {
        "cpu" => return Ok(vec![Arch(Gpu::Emulator)]),
        "cpu-hip" | "cpu_hip" => return Ok(vec![Arch(Gpu::HipEmulator)]),
        _ => {}
    }
    if let Some(arch) = AmdArch::parse(name) {
        return Ok(vec![Arch(Gpu::Amd(arch))]);
    }
    let (base, with_ptx) = name.strip_suffix("+ptx").map_or((name, false), |base| (base, true));
    if let Some(arch) = GPUS.products.get(base) {
        return parse_name(&name.replacen(base, arch, 1));
    }
    let mut archs = match GPUS.cuda.generations.get(base) {
        Some(numbers) => numbers.iter().map(|&number| CudaArch { ptx: false, number, suffix: None }).collect(),
        None => vec![parse_cuda(base).filter(may_exist).ok_or_else(|| unknown(name))?],
    };
    if with_ptx {
        archs.extend(archs.last().map(|&newest| CudaArch { ptx: true, ..newest }));
    }
    Ok(archs.into_iter().map(|arch| Arch(Gpu::Cuda(arch))).collect())
}

fn parse_cuda(name: &str) -> Option<CudaArch> {
    let without = |prefix: &str| name.strip_prefix(prefix).map(|rest| rest.strip_prefix(['_', '-']).unwrap_or(rest));
    let (code, ptx) = match without("compute").or(name.strip_suffix("-virtual")) {
        Some(code) => (code, true),
        None => (without("sm").or(name.strip_suffix("-real")).unwrap_or(name), false),
    };
    let code = match code.split_once('.') {
        Some((major, minor)) if minor.trim_end_matches(['a', 'f']).len() == 1 => format!("{major}{minor}"),
        _ => code.to_owned(),
    };
    CudaArch::from_code(&code, ptx).filter(|_| !name.starts_with("1."))
}

/// Whether it is known, or may be of a toolkit that is newer than the data files.
fn may_exist(arch: &CudaArch) -> bool {
    GPUS.cuda.archs.contains_key(&arch.code()) || LATER_NUMBERS.contains(&arch.number)
}

fn unknown(name: &str) -> Error {
    let (base, oldest) = (name.trim_end_matches("+ptx"), GPUS.limits(crate::Backend::Cuda).oldest);
    if GPUS.cuda.retired.iter().any(|old| old == base) || parse_cuda(base).is_some_and(|arch| arch.number < 50) {
        return Error::usage(format!("`{name}` is too old: no CUDA from {oldest} on compiles for it"))
            .with_hint(format!("the oldest is sm_50, with {TOOLKIT} 12.9; leave this one out"));
    }
    if ["all", "all-major", "common", "auto"].contains(&base) {
        return Error::usage(format!(
            "`{name}` is not a fixed list of architectures, and a package must record which ones it holds"
        ))
        .with_hint("name the architectures, such as '8.0 8.6 9.0 10.0 12.0+PTX'; `native` is this machine's GPUs");
    }
    let error = Error::usage(format!("unknown architecture `{name}`"));
    if name.starts_with("gfx") && name.contains(':') {
        return error.with_hint("a gfx name takes each of :xnack and :sramecc once, with + or -, as in gfx90a:xnack-");
    }
    let gfx = format!("gfx{name}");
    let guess = match name.starts_with(|c: char| c.is_ascii_digit()) {
        true if GPUS.hip.processors().any(|known| *known == gfx) => gfx,
        true => format!("sm_{}", name.replace('.', "")),
        false => name.to_owned(),
    };
    let cuda = GPUS.cuda.archs.keys().flat_map(|code| [format!("sm_{code}"), format!("compute_{code}")]);
    let words = GPUS.cuda.generations.keys().chain(GPUS.products.keys()).chain(GPUS.hip.processors()).cloned();
    error.with_hint(text::did_you_mean(&guess, cuda.chain(words).chain(["native", "cpu", "cpu-hip"].map(String::from))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(list: &str) -> String {
        text::join(Arch::parse_list(list).unwrap(), " ")
    }

    #[test]
    fn every_convention_gives_the_same_list() {
        for list in [
            "sm_80,sm_90,compute_90",
            "8.0;9.0+PTX",
            " \"9.0+ptx\"  '8.0'; 8.0;",
            "SM80, Hopper+PTX,",
            "80-real;90-real;90-virtual",
            "80;90;compute_90",
            "80-real;90",
            "A100 H100+PTX gh200",
            "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[sm_90,compute_90]",
            r#"--generate-code=arch=compute_80,code=\"sm_80,sm_90\" -arch=compute_90"#,
        ] {
            assert_eq!(canonical(list), "sm_80 sm_90 compute_90", "{list}");
        }
        assert_eq!(canonical("--offload-arch=gfx1100 GFX942;gfx90a;"), "gfx90a gfx942 gfx1100");
    }

    #[test]
    fn suffixes_are_kept() {
        assert_eq!(canonical("9.0a 10.0f+PTX"), "sm_90a sm_100f compute_100f");
        assert_eq!(canonical("80-real;90a"), "sm_80 sm_90a compute_90a");
        assert_eq!(canonical("MI300X mi250x sm_107"), "sm_107 gfx90a gfx942");
        assert_eq!(canonical("80;90a"), "sm_80 sm_90a");
        assert_eq!(canonical("gfx90a:xnack-:sramecc+ gfx11-generic"), "gfx90a:sramecc+:xnack- gfx11-generic");
    }

    #[test]
    fn what_is_unknown_or_ambiguous_is_refused_with_the_nearest_name() {
        for (list, hint) in [
            ("90a", "`sm_90a` or `gfx90a`"),
            ("gfx942 90a", "`sm_90a` or `gfx90a`"),
            ("942", "`gfx942`"),
            ("sm_900", "`sm_90`"),
            ("1.20", "`sm_120`"),
            ("Kepler", "the oldest is sm_50"),
            ("3.5+PTX", "the oldest is sm_50"),
            ("All", "name the architectures"),
            ("mi300z", "`mi300"),
            ("hoper", "`hopper`"),
            ("gfx90a:xnack", "gfx90a:xnack-"),
            ("-gencode arch=compute_80", "code=sm_90"),
            (" ; ", "sm_90"),
        ] {
            let error = Arch::parse_list(list).unwrap_err();
            assert!(error.hint().unwrap().contains(hint), "{list}: {:?}", error.hint());
        }
    }
}
