//! For `--arch cpu` and `cpu-hip`: the parts of CUDA C++ and of HIP that no header can define become C++ over the emulator's `device.h`.
//! Lines keep their numbers.

use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::{Captures, Regex};

use crate::Result;
use crate::spec::Backend;
use crate::support::files;
use crate::support::text::pattern;

const LITERAL: &str = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'"#;
/// Parentheses, with up to two more levels in them.
const PARENTHESES: &str = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)";

/// Code after which MAGMA has no barrier, and counts on a warp's threads running in step. `docs/cpu.md` lists them.
const LOCK_STEP: [&str; 4] = [
    r"\by_tx \+= sB\[[^;]*;",
    r"\}(?<after>\s*#ifdef ENABLE_COND6\s*\})",
    r"\bsmem\[tx\] \+= smem\[tx *\+ *\d+\];",
    r"\breg *= MAGMA_[SDCZ]_DIV\( *sB\[ *i *\], *sx\[ *i *\] *\);",
];

enum Replacement {
    Text(&'static str),
    With(fn(&Captures) -> Vec<u8>),
}

type Rules = Vec<(Regex, Replacement)>;

static CUDA_RULES: LazyLock<Rules> = LazyLock::new(|| rules(Backend::Cuda));
static HIP_RULES: LazyLock<Rules> = LazyLock::new(|| rules(Backend::Hip));

fn rules(backend: Backend) -> Rules {
    use Replacement::{Text, With};
    let rule = |source: &str, replacement| (pattern(&format!("(?-u){source}|(?<literal>{LITERAL})")), replacement);
    let mut rules = vec![rule(r"//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/", With(blank_comment))];
    if backend == Backend::Hip {
        rules.extend([
            rule(r"\bHIP_DYNAMIC_SHARED\s*\(([^,()]*),\s*(\w+)\s*\)", Text("extern __shared__ ${1} ${2}[];")),
            rule(&format!(r"#ifdef MAGMA_HAVE_HIP(\s*__launch_bounds__\s*{PARENTHESES}\s*)#endif"), Text("${1}")),
            rule(
                r"\b(hipLaunchKernelGGL\s*\(\s*magma_(?:max_nan|sum_reduce)_kernel)(,[^;]*,\s*(\w+)\s*\))",
                Text("${1}<decltype(+*${3})>${2}"),
            ),
            // It is empty under HIP, where a wavefront runs in step.
            rule(r"\bmagmablas_syncwarp\(\);", With(pause)),
        ]);
    }
    rules.extend([
        // A launch takes one function, and these two templates are launched without their type: it is the array's.
        rule(
            r"\b(magma_(?:max_nan|sum_reduce)_kernel)(\s*<<<[^;]*?>>>\s*\([^,;]*,\s*(\w+))",
            Text("${1}<decltype(+*${3})>${2}"),
        ),
        rule(r"\b((\w+)\s*(?:<[^<>;]*>)?[\s\\]*)<<<([^;]*?)>>>", Text(r#"emulator::launch("${2}", ${1}, ${3})"#)),
        // The cast would lose the parameter types, which are needed to unpack the arguments.
        rule(
            r"\b(?:cuda|hip)LaunchKernel *\( *\(void *\*\) *(\w+)",
            Text(r#"emulator::launch_packed<false>("${1}", ${1}"#),
        ),
        rule(
            r"\b(?:cuda|hip)LaunchCooperativeKernel *\( *\(void *\*\) *(\w+)",
            Text(r#"emulator::launch_packed<true>("${1}", ${1}"#),
        ),
        rule(r"\b(__global__\b[^{};]*\{)", Text("${1} MAGMA_EMULATOR_BOUNDS(0);")),
        rule(
            &format!(r"\b__launch_bounds__\s*({PARENTHESES})([^{{}};#]*\{{)"),
            Text("${2} MAGMA_EMULATOR_BOUNDS${1};"),
        ),
        rule(
            r"\bextern +__shared__ +([^;]+?) *\b(\w+) *\[\] *;",
            Text("${1}* const ${2} = (${1}*)emulator::dynamic_shared();"),
        ),
        rule(r"\b__shared__\b([^;]+);", With(block_variables)),
        // No macro can define this hint, because the C++ library spells GCC's attribute the same way.
        rule(r"(__attribute__\s*\(\([^()]*\)\)|\[\[[^\]]*\]\])|\b__noinline__\b", Text("${1}")),
        // Only a loop that does not count can wait for another thread.
        rule(r"\b(while\s*\()(\s*(?:0|false)\s*\)|\s*\w+[\s*&]+\w+\s*=[^=])?", With(iterating_while)),
        rule(r"\b(for\s*\([^;]*;[^;]*;\s*)\)", Text("${1}emulator::iterate())")),
        // The only PTX in MAGMA splits a double for a shuffle, and joins it again.
        rule(
            r#"asm volatile\("mov\.b64 \{%0,%1\}, %2;" *: *"=r"\((\w+)\), *"=r"\((\w+)\) *: *"d"\((\w+)\)\)"#,
            Text("${1} = __double2loint(${3}), ${2} = __double2hiint(${3})"),
        ),
        rule(
            r#"asm volatile\("mov\.b64 %0, \{%1,%2\};" *: *"=d"\((\w+)\) *: *"r"\((\w+)\), *"r"\((\w+)\)\)"#,
            Text("${1} = __hiloint2double(${3}, ${2})"),
        ),
        rule(&LOCK_STEP.join("|"), With(pause)),
    ]);
    rules
}

/// Translates the kernel files of the tree, and the headers that only they can include.
pub(super) fn tree(root: &Path, backend: Backend) -> Result<()> {
    let (folder, endings, rules) = match backend {
        Backend::Hip => ("magmablas_hip", [".hip.cpp", ".hip.hpp"], &HIP_RULES),
        _ => ("magmablas", [".cu", ".cuh"], &CUDA_RULES),
    };
    let is_kernel = |file: &Path| {
        let name = file.to_string_lossy();
        endings.iter().any(|ending| name.ends_with(ending)) || file.starts_with(folder) && name.ends_with(".h")
    };
    let of_dense_library = |file: &Path| !file.starts_with("sparse") && !file.starts_with("sparse_hip");
    files::list(root)?.into_par_iter().filter(|file| is_kernel(file) && of_dense_library(file)).try_for_each(|file| {
        let path = root.join(file);
        Ok(fs_err::write(&path, translate(fs_err::read(&path)?, rules))?)
    })
}

fn translate(text: Vec<u8>, rules: &Rules) -> Vec<u8> {
    rules.iter().fold(text, |text, (regex, replacement)| {
        let replace = |found: &Captures| match replacement {
            _ if found.name("literal").is_some() => found[0].to_vec(),
            Replacement::With(function) => function(found),
            Replacement::Text(template) => {
                let mut expanded = Vec::new();
                found.expand(template.as_bytes(), &mut expanded);
                expanded
            }
        };
        regex.replace_all(&text, replace).into_owned()
    })
}

/// A comment that spans several lines is kept, since it may lie within a directive.
fn blank_comment(found: &Captures) -> Vec<u8> {
    match found[0].iter().filter(|byte| **byte == b'\n').count() {
        0 => b" ".to_vec(),
        lines => format!("/*{}*/", "\n".repeat(lines)).into_bytes(),
    }
}

/// Binds the declared names to memory of the running block. A `static` would be common to all blocks.
fn block_variables(found: &Captures) -> Vec<u8> {
    static EXTENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\[[^\]]*\]"));
    static LAST_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)(\w+)\s*(?:,|$)"));
    let declarators = EXTENT.replace_all(&found[1], b"");
    let names: Vec<_> = LAST_NAME.captures_iter(&declarators).map(|name| name[1].to_vec()).collect();
    let Some(first) = names.first() else { return found[0].to_vec() };
    let first = first.escape_ascii();
    let bind = |(position, name): (usize, &Vec<u8>)| {
        let name = name.escape_ascii();
        format!(" auto& {name} = emulator::shared<{position}>(&Shared_{first}::{name}, \"{name}\");")
    };
    let binding = format!(";}};{}", names.iter().enumerate().map(bind).collect::<String>());
    [format!("struct Shared_{first} {{").as_bytes(), &found[1], binding.as_bytes()].concat()
}

/// A macro's `while (0)` needs no call, and a declaration in the condition can take none.
fn iterating_while(found: &Captures) -> Vec<u8> {
    if found.get(2).is_some() { found[0].to_vec() } else { [&found[1], b"emulator::iterate(), "].concat() }
}

fn pause(found: &Captures) -> Vec<u8> {
    let (code, after) = found[0].split_at(found[0].len() - found.name("after").map_or(0, |after| after.len()));
    [code, b" emulator::let_others_catch_up();", after].concat()
}

#[cfg(test)]
mod tests {
    fn translated(text: &str) -> String {
        String::from_utf8(super::translate(text.into(), &super::CUDA_RULES)).unwrap()
    }

    #[test]
    fn cuda_syntax_becomes_calls_and_lines_keep_their_numbers() {
        for (cuda, cpp) in [
            ("k<T, 2>\n<<< g, t, 0, s >>>\n(a);", "emulator::launch(\"k\", k<T, 2>\n,  g, t, 0, s )\n(a);"),
            ("extern __shared__ T* x[];", "T** const x = (T**)emulator::dynamic_shared();"),
            (
                "__shared__ T a[N][f(1, 2)], *b;",
                "struct Shared_a { T a[N][f(1, 2)], *b;}; auto& a = emulator::shared<0>(&Shared_a::a, \"a\"); \
                 auto& b = emulator::shared<1>(&Shared_a::b, \"b\");",
            ),
            ("__launch_bounds__(N*f(N))\nvoid k(int) {", "\nvoid k(int) { MAGMA_EMULATOR_BOUNDS(N*f(N));"),
            ("while (!*flag) {} for (;;) {}", "while (emulator::iterate(), !*flag) {} for (;;emulator::iterate()) {}"),
            ("__device__ static __noinline__ void f();", "__device__ static  void f();"),
            ("a; // __shared__ x;\r\n/* <<<\n */ b;", "a;  \n/*\n*/ b;"),
        ] {
            assert_eq!(translated(cuda), cpp);
        }
    }

    #[test]
    fn what_only_looks_like_it_is_left_alone() {
        for text in [
            r#"puts("while (k<<<1,1>>>) // __shared__ x;"); c = '"';"#,
            "do {} while (0); while (int n = next()) {} for (i = 0; i < n; i++) {}",
            "__attribute__((cold, __noinline__)) void f(); [[gnu::__noinline__]] void g();",
            "#ifdef MAGMA_HAVE_HIP\n__launch_bounds__(N)\n#endif\nvoid k() {}",
        ] {
            assert_eq!(translated(text), text);
        }
    }
}
