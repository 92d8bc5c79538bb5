//! The compiler flags that would spoil a library, or that nvcc would not take as plain text.

use crate::spec::{Backend, Recipe};
use crate::support::option_names::{DEVICE_FLAG, ILP64};
use crate::{Error, Result};

/// MAGMA launches kernels with up to this many threads in a block.
const MOST_THREADS: u64 = 1024;

/// nvcc puts the values of these options in double quotes when it hands them to the shell.
const NVCC_MACRO_OPTIONS: [&str; 4] = ["-D", "-U", "--define-macro", "--undefine-macro"];
const NVCC_PATH_OPTIONS: [&str; 6] =
    ["-I", "--include-path", "-include", "--pre-include", "-isystem", "--system-include"];

pub(super) fn check(recipe: &Recipe) -> Result<()> {
    if recipe.backend == Backend::Cuda {
        check_nvcc_takes_as_text(&recipe.device_flags)?;
    }
    if !recipe.ilp64 {
        check_integer_width(&recipe.cxx_flags)?;
        check_integer_width(&recipe.device_flags)?;
    }
    check_thread_limit(&recipe.device_flags)
}

/// The options and values in `flags`, however they are joined or passed on, as in `-Xptxas=-v,--maxntid=64`.
fn parts(flags: &[String]) -> Vec<&str> {
    flags.iter().flat_map(|flag| flag.split([' ', '\t', ',', '=', '\\', '"'])).filter(|part| !part.is_empty()).collect()
}

/// A macro that is defined by a flag reaches only some of the files, and is missing from the installed headers.
fn check_integer_width(flags: &[String]) -> Result<()> {
    let parts = parts(flags);
    for (position, part) in parts.iter().enumerate() {
        let name = part.strip_prefix("-D").unwrap_or(part);
        let is_removed = parts[..position].last().is_some_and(|option| ["-U", "--undefine-macro"].contains(option));
        if ["MAGMA_ILP64", "MKL_ILP64"].contains(&name) && !is_removed {
            return Err(Error::usage(format!("a flag defines {name}, which changes the width of MAGMA's integers"))
                .with_hint(format!(
                    "pass {ILP64} instead, which sets the width for every file and records it in the headers"
                )));
        }
    }
    Ok(())
}

/// Refuses options that compile kernels for smaller blocks than MAGMA launches them with. `flags` are the user's, or
/// those that a compiler driver says it passes on.
pub(crate) fn check_thread_limit(flags: &[String]) -> Result<()> {
    let parts = parts(flags);
    for (position, option) in parts.iter().enumerate() {
        if !["gpu-max-threads-per-block", "maxntid"].contains(&option.trim_start_matches('-')) {
            continue;
        }
        // The value may follow a repeated `-Xptxas`, and may have one number for each dimension of the block.
        let values = parts[position + 1..].iter().filter(|part| !["-Xptxas", "--ptxas-options"].contains(part));
        let threads = values.map_while(|value| number(value)).reduce(u64::saturating_mul);
        if let Some(threads) = threads.filter(|threads| *threads < MOST_THREADS) {
            return Err(Error::usage(format!(
                "{option} compiles kernels for at most {threads} threads in a block, but MAGMA launches some with up \
                 to {MOST_THREADS}; those launches would fail, and MAGMA would return wrong results"
            ))
            .with_hint("remove that flag; the compiler's default limit is the right one"));
        }
    }
    Ok(())
}

/// Compilers read an option's number as C does.
fn number(text: &str) -> Option<u64> {
    match text.to_lowercase().as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&text[2..], 16).ok(),
        [b'0', _, ..] => u64::from_str_radix(text, 8).ok(),
        _ => text.parse().ok(),
    }
}

/// nvcc pastes its arguments into command lines for `sh`, and has no way to escape what that shell would interpret.
/// hipcc also uses a shell, but escapes its arguments itself.
fn check_nvcc_takes_as_text(flags: &[String]) -> Result<()> {
    for (position, flag) in flags.iter().enumerate() {
        let previous = flags[..position].last().map_or("", String::as_str);
        let is_passed_on = !previous.contains('=') && (previous.starts_with("-X") || previous.ends_with("-options"));
        let is_value_of = |options: &[&str]| {
            let is_separate_value = options.contains(&previous) && !flag.starts_with('-');
            !is_passed_on && (is_separate_value || options.iter().any(|option| flag.starts_with(option)))
        };
        let special = match (is_value_of(&NVCC_MACRO_OPTIONS), is_value_of(&NVCC_PATH_OPTIONS)) {
            (true, _) => "$`\\",
            (_, true) => "$`\\\"",
            _ => "$`\\\"';&|<>()*?[]{}~#",
        };
        // `\,` is nvcc's own way to write a comma that does not separate values.
        if let Some(found) = flag.replace("\\,", "").chars().find(|character| special.contains(*character)) {
            return Err(Error::usage(format!(
                "the flag {flag:?} cannot be used with nvcc, which would hand its {found} to a shell"
            ))
            .with_hint(format!(
                "define the macro in a header and pass {DEVICE_FLAG}=--pre-include=/path/to/it, or rename the path"
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(line: &str) -> Vec<String> {
        shlex::split(line).unwrap()
    }

    #[test]
    fn a_low_thread_limit_is_refused_in_each_spelling() {
        for line in [
            "--gpu-max-threads-per-block=256",
            "--gpu-max-threads-per-block=0x200",
            "--gpu-max-threads-per-block=01400",
            "-Xarch_device --gpu-max-threads-per-block=1023",
            "-Xclang=--gpu-max-threads-per-block=512",
            "-Xptxas=--maxntid=256",
            "-Xptxas -v,-maxntid,256",
            "-Xptxas -maxntid -Xptxas 256",
            "'--ptxas-options=--maxntid 16\\,16'",
        ] {
            assert!(check_thread_limit(&flags(line)).is_err(), "{line}");
        }
        for line in ["--gpu-max-threads-per-block=1024 -DN=4", "-Xptxas=--maxntid=32,32", "-maxrregcount=64"] {
            assert!(check_thread_limit(&flags(line)).is_ok(), "{line}");
        }
    }

    #[test]
    fn the_integer_width_cannot_be_set_by_a_macro() {
        for line in
            ["-D MAGMA_ILP64", "-Wp,-DMKL_ILP64=1", "--define-macro=A,MAGMA_ILP64", "'-Xcompiler=-O2 -DMKL_ILP64'"]
        {
            assert!(check_integer_width(&flags(line)).is_err(), "{line}");
        }
        assert!(check_integer_width(&flags("-UMAGMA_ILP64 -U MKL_ILP64 -DNOT_MAGMA_ILP64")).is_ok());
    }

    #[test]
    fn nvcc_gets_nothing_that_its_shell_would_interpret() {
        for line in [
            "'-DX=$(touch f)'",
            "-D 'X=`touch f`'",
            r"'-DX=a\b'",
            r#"'-I/a";touch f;"'"#,
            "'-Xcompiler=-O2;touch f'",
            "-Xcompiler '-DX=a;touch f'",
            "--compiler-options '-I/a|b'",
            "-Xcompiler -D '-Xcompiler=a;b'",
            "'-Xptxas=-v >f'",
        ] {
            assert!(check_nvcc_takes_as_text(&flags(line)).is_err(), "{line}");
        }
        let plain = r#"'-DX="a;b" (1<<2)' -D 'Y=f(a\,b)' '-I/my (own)/é' '-Xcompiler=-O2 -g' -Xcompiler -g '-DZ=(1)'"#;
        check_nvcc_takes_as_text(&flags(plain)).unwrap();
    }
}
