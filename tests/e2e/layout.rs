//! The library's folders use only those above them, and no files import each other in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use magma_build_tests::{Sandbox, tools};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

const ORDER: [&str; 12] = [
    "support",
    "platform",
    "spec",
    "source",
    "toolchain",
    "inputs",
    "steps",
    "compile",
    "estimate",
    "package",
    "publish",
    "ops",
];

/// A path from the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each name that a `use` brings in stands for, as it is written.
    imports: BTreeMap<String, Name>,
    /// Every path in its code and in its private `use` lines, as it is written. Tests are left out.
    mentions: Vec<Name>,
}

fn flatten(tree: &UseTree, mut start: Name, into: &mut BTreeMap<String, Name>) {
    match tree {
        UseTree::Path(path) => flatten(&path.tree, [start, vec![path.ident.to_string()]].concat(), into),
        UseTree::Group(group) => group.items.iter().for_each(|item| flatten(item, start.clone(), into)),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            start.extend((ident != "self").then(|| ident.to_string()));
            into.insert(start.last().unwrap().clone(), start);
        }
        UseTree::Glob(_) => assert_eq!(start.last().unwrap(), "prelude", "a glob hides what is imported"),
    }
}

/// Each run of names with `::` between them, in macros and in functions' own `use` lines too.
fn paths(tokens: TokenStream, prefix: &Name, into: &mut Vec<Name>) {
    let (mut path, mut colons) = (Name::new(), 0);
    for token in tokens {
        match &token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => colons += 1,
            TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
            TokenTree::Group(group) => {
                paths(group.stream(), &if colons == 2 { std::mem::take(&mut path) } else { Name::new() }, into)
            }
            _ => {
                into.push(std::mem::take(&mut path));
                path.extend(
                    matches!(token, TokenTree::Ident(_))
                        .then(|| [prefix.clone(), vec![token.to_string()]].concat())
                        .unwrap_or_default(),
                );
            }
        }
        colons *= usize::from(matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':'));
    }
    into.push(path);
}

fn read(source: &Path, name: Name, modules: &mut BTreeMap<Name, Module>) {
    let stem = source.join(name.join("/"));
    let file =
        [stem.with_extension("rs"), stem.join("mod.rs"), stem.join("lib.rs")].into_iter().find(|file| file.is_file());
    let mut module = Module::default();
    for item in syn::parse_file(&std::fs::read_to_string(file.unwrap()).unwrap()).unwrap().items {
        let is_test = |attributes: &[syn::Attribute]| {
            attributes.iter().any(|a| a.to_token_stream().to_string().contains("cfg (test)"))
        };
        match item {
            Item::Mod(child) if is_test(&child.attrs) => {}
            Item::Mod(child) if child.content.is_none() => {
                read(source, [name.clone(), vec![child.ident.to_string()]].concat(), modules)
            }
            Item::Use(import) => {
                let mut names = BTreeMap::new();
                flatten(&import.tree, Name::new(), &mut names);
                module.mentions.extend(names.values().filter(|_| matches!(import.vis, Visibility::Inherited)).cloned());
                module.imports.extend(names);
            }
            item => paths(item.to_token_stream(), &Name::new(), &mut module.mentions),
        }
    }
    modules.insert(name, module);
}

/// The module that defines what `path` names in `module`, through any re-exports. Nothing for another crate's.
fn resolve(modules: &BTreeMap<Name, Module>, module: &Name, path: &[String]) -> Option<Name> {
    let (first, rest) = path.split_first()?;
    let child = [module.clone(), vec![first.clone()]].concat();
    let next = match first.as_str() {
        "crate" => Name::new(),
        "super" => module[..module.len() - 1].to_vec(),
        "self" => module.clone(),
        // A function may have the name of the module that it is re-exported from.
        _ if modules.contains_key(&child) && !(rest.is_empty() && modules[module].imports.contains_key(first)) => child,
        _ => match modules[module].imports.get(first).filter(|import| import.len() > 1) {
            Some(import) if modules.contains_key(&child) || import[0] != *first => {
                return resolve(modules, module, &[import, rest].concat());
            }
            _ => return Some(module.clone()),
        },
    };
    resolve(modules, &next, rest)
}

fn faults(source: &Path) -> BTreeSet<String> {
    let mut modules = BTreeMap::new();
    read(source, Name::new(), &mut modules);
    let used_by = |(name, module): (&Name, &Module)| {
        let used = module.mentions.iter().filter_map(|path| resolve(&modules, name, path));
        (name.clone(), used.filter(|used| used != name && !used.is_empty()).collect::<BTreeSet<_>>())
    };
    let uses: BTreeMap<_, _> = modules.iter().filter(|(name, _)| !name.is_empty()).map(used_by).collect();
    let mut faults = BTreeSet::new();
    for (name, used) in &uses {
        let rank = |name: &Name| ORDER.iter().position(|folder| *folder == name[0] && source.join(folder).is_dir());
        faults.extend(rank(name).is_none().then(|| format!("{} is in no known folder", name.join("/"))));
        faults.extend(
            used.iter()
                .filter(|used| rank(used) > rank(name))
                .map(|used| format!("{} uses {}", name.join("/"), used.join("/"))),
        );
        let (mut reached, mut queue) = (BTreeSet::new(), Vec::from_iter(used));
        while let Some(next) = queue.pop() {
            queue.extend(uses[next].iter().filter(|further| reached.insert(*further)));
        }
        faults.extend(reached.contains(name).then(|| format!("{} is in a circle", name.join("/"))));
    }
    faults
}

#[test]
fn a_folder_uses_only_those_above_it_and_no_imports_form_a_circle() {
    assert_eq!(faults(&tools::repository().join("magma-build/src")), BTreeSet::new());
}

#[test]
fn the_check_finds_each_way_to_break_that() {
    for (line, expected) in [
        (
            "use crate::{Later, support::b::B};",
            &["support/a is in a circle", "support/a uses ops", "support/b is in a circle"][..],
        ),
        ("fn f() { println!(\"{:?}\", super::super::ops::Later); }", &["support/a uses ops"]),
        ("fn f() { use crate::{ops::Later}; }", &["support/a uses ops"]),
        ("use super::b; fn f(_: b::B) {}", &["support/a is in a circle", "support/b is in a circle"]),
        ("#[cfg(test)] mod tests { use crate::Later; }", &[]),
    ] {
        let sandbox = Sandbox::empty();
        sandbox.write("lib.rs", "mod support; mod ops; pub use ops::Later;");
        sandbox.write("ops/mod.rs", "pub struct Later;");
        sandbox.write("support/mod.rs", "mod a; pub(crate) mod b; pub(crate) use a::A;");
        sandbox.write("support/b.rs", "pub struct B(super::A);");
        sandbox.write("support/a.rs", format!("pub struct A; {line}"));
        assert_eq!(Vec::from_iter(faults(&sandbox.path(""))), expected, "{line}");
    }
}
