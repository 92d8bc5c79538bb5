//! Compares the bindings with the headers of the MAGMA that was found, which may be another release or patched.

use std::collections::HashMap;
use std::path::Path;

use crate::find::abi::Backend;
use crate::find::prefix::entries;
use crate::{Result, fresh_folder};

/// The result and then each parameter: a type's name, and how many pointers lead to it.
type Signature = Vec<(String, usize)>;

/// If those headers declare a function differently, this makes `lib.rs` include bindings in which it cannot be called.
pub fn emit(include: &Path, backend: Backend) -> Result<()> {
    let declared = declarations(include);
    let has_changed = |line: &&str| {
        of_binding(line).is_some_and(|(name, bound)| declared.get(name).is_some_and(|found| !found.contains(&bound)))
    };
    let (changed, kept): (Vec<_>, Vec<_>) = bindings(backend).partition(has_changed);
    let names: Vec<_> = changed.into_iter().filter_map(|line| Some(of_binding(line)?.0)).collect();
    // For the crate's own tests.
    println!("cargo::rustc-env=MAGMA_SYS_CHANGED={}", names.join(","));
    if names.is_empty() {
        return Ok(());
    }
    println!("cargo::warning=this MAGMA has other signatures, so these cannot be called: {}", names.join(", "));
    let mark = "SignatureDiffersInThisMagma";
    let marks: String = names.iter().map(|name| format!("pub const {name}: {mark} = {mark};\n")).collect();
    let path = fresh_folder("bindings")?.join("functions.rs");
    println!("cargo::rustc-cfg=magma_changed");
    std::fs::write(&path, format!("{}\npub struct {mark};\n{marks}", kept.join("\n")))
        .map_err(|error| format!("{}: {error}", path.display()))
}

const COMMON: &str = include_str!("../src/generated/common.rs");
const CUDA: &str = include_str!("../src/generated/cuda.rs");
const HIP: &str = include_str!("../src/generated/hip.rs");

/// The lines of the generated files that declare functions.
pub fn bindings(backend: Backend) -> impl Iterator<Item = &'static str> {
    COMMON.lines().chain(if backend.has_hip_interface() { HIP } else { CUDA }.lines())
}

fn of_binding(line: &str) -> Option<(&str, Signature)> {
    let (name, rest) = line.trim().strip_prefix("pub fn ")?.split_once('(')?;
    let (parameters, result) = rest.trim_end_matches(';').rsplit_once(')')?;
    let types = parameters.split(", ").filter_map(|parameter| Some(parameter.split_once(": ")?.1));
    let in_c = |text: &str| {
        let name = match words(text).next().unwrap_or_default() {
            "f32" => "float",
            "f64" => "double",
            "usize" => "size_t",
            other => other.trim_start_matches("c_"),
        };
        (name.to_owned(), text.matches(['*', '[']).count())
    };
    Some((name, [result.strip_prefix(" -> ").unwrap_or("void")].into_iter().chain(types).map(in_c).collect()))
}

/// Every prototype in MAGMA's headers. A name has several if they lie in the branches of an `#if`.
fn declarations(include: &Path) -> HashMap<String, Vec<Signature>> {
    let is_magmas = |name: &str| name.starts_with("magma") && name.ends_with(".h");
    let mut found: HashMap<_, Vec<_>> = HashMap::new();
    for header in
        entries(include).iter().filter(|path| path.file_name().unwrap_or_default().to_str().is_some_and(is_magmas))
    {
        let code = code(&String::from_utf8_lossy(&std::fs::read(header).unwrap_or_default()));
        for statement in code.split(';').filter_map(|statement| statement.rsplit(['{', '}']).next()) {
            if let Some((name, signature)) = of_prototype(statement) {
                found.entry(name.to_owned()).or_default().push(signature);
            }
        }
    }
    found
}

/// A header without its comments and directives.
fn code(text: &str) -> String {
    let (mut code, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('/') {
        code.push_str(before);
        rest = match after.chars().next() {
            Some('*') => after[1..].split_once("*/").unwrap_or_default().1,
            Some('/') => &after[after.find('\n').unwrap_or(after.len())..],
            _ => after,
        };
        code.push(' ');
    }
    let joined = (code + rest).replace("\r\n", "\n").replace("\\\n", " ");
    without_directives(&joined)
}

/// One header serves real and complex numbers, whose parameters differ. Of any other `#if`, both branches are kept.
fn without_directives(text: &str) -> String {
    let (mut code, mut defined, mut branches) = (String::new(), Vec::new(), Vec::<Option<bool>>::new());
    for line in text.lines() {
        let Some(directive) = line.trim_start().strip_prefix('#') else {
            code.extend([line, " "].into_iter().filter(|_| !branches.contains(&Some(false))));
            continue;
        };
        let mut words = words(directive).filter(|word| *word != "defined");
        let (keyword, name) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let holds = matches!(name.trim_start_matches("MAGMA_"), "REAL" | "COMPLEX").then(|| defined.contains(&name));
        match keyword {
            "define" => defined.push(name),
            "if" | "ifdef" | "ifndef" => branches.push(holds.map(|holds| holds != (keyword == "ifndef"))),
            "else" => branches.iter_mut().last().into_iter().flatten().for_each(|taken| *taken = !*taken),
            "endif" => drop(branches.pop()),
            _ => {}
        }
    }
    code
}

fn of_prototype(statement: &str) -> Option<(&str, Signature)> {
    let (head, parameters) = statement.trim_end().strip_suffix(')')?.split_once('(')?;
    let name = words(head).last()?;
    // A call in an inline function has no type before its name.
    if words(head).count() < 2 || words(head).any(|word| word == "return") {
        return None;
    }
    let typed = |text: &str| {
        // An array's length may have a `*` of its own.
        let pointers = text.split('[').next().unwrap_or_default().matches('*').count();
        (words(text).next().unwrap_or_default().to_owned(), pointers + text.matches('[').count())
    };
    let parameters = parameters.split(',').filter(|text| !["", "void"].contains(&text.trim()));
    Some((name, [head].into_iter().chain(parameters).map(typed).collect()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let ignored = ["", "const", "mut", "extern", "C", "struct"];
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(move |word| !ignored.contains(word))
}
