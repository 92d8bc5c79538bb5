//! Which names mean something else in one preprocessed text than in another.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Declaration, Outline};

/// What a declaration can do to the code around it.
enum Effect<'a> {
    /// It changes only code that has one of these names.
    Names(Vec<&'a str>),
    /// Like the variant above, where the names are those of a class.
    Class(Vec<&'a str>),
    /// It changes only calls, which need an argument of one of the `types` if that is a class. An operator has no name.
    Function { names: Vec<&'a str>, types: Vec<&'a str> },
    /// It is compiled whether it is used or not, or it is not understood.
    Always,
}

impl<'a> Effect<'a> {
    fn names(self) -> Vec<&'a str> {
        match self {
            Self::Names(names) | Self::Class(names) | Self::Function { names, .. } => names,
            Self::Always => Vec::new(),
        }
    }
}

const CLASS_KEYS: [&str; 4] = ["struct", "class", "union", "enum"];

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// The names that a declaration other than a function's declares: a class's, and those of its declarators.
fn declared_names<'a>(outline: &Outline<'a>) -> Vec<&'a str> {
    // Base classes and initialisers only use names. A template or an alias has one declarator.
    let has_one = outline.has("template") || outline.has("using");
    let (mut names, mut skip_until) = (Vec::new(), None);
    for pair in outline.tokens.windows(2) {
        let (token, next) = (pair[0], pair[1]);
        let is_function_type = next == "(" && outline.has("typedef") && outline.parameters.first() != Some(&"*");
        match skip_until {
            Some(end) if token != end => {}
            _ if token == "=" => skip_until = Some(if has_one { ";" } else { "," }),
            _ if token == ":" => skip_until = Some("{"),
            _ => {
                skip_until = None;
                let ends_name = is_function_type || [";", ",", "=", "[", "{", ":", "final"].contains(&next);
                names.extend((ends_name && is_name(token) && !CLASS_KEYS.contains(&token)).then_some(token));
            }
        }
    }
    let pointer = outline.parameters.iter().find(|token| is_name(token)).filter(|_| outline.parameters[0] == "*");
    names.into_iter().chain(pointer.copied()).collect()
}

fn effect(declaration: &Declaration) -> Effect<'_> {
    let text = &declaration.text;
    if let Some(directive) = text.strip_prefix("# ") {
        return match directive.split(' ').collect::<Vec<_>>()[..] {
            ["define" | "undef", name, ..] => Effect::Names(vec![name]),
            // The vendors' pragmas about warnings and visibility end with their headers.
            ["pragma", kind, ..] if !declaration.is_own && kind != "pack" => Effect::Names(Vec::new()),
            _ => Effect::Always,
        };
    }
    let outline = Outline::of(text);
    let has_any = |words: &[&str]| words.iter().any(|word| outline.has(word));
    let has_attribute = |names: &[&str]| {
        let attributes = text.split("__attribute__ ( ( ").skip(1).map(|rest| rest.split(") )").next().unwrap_or(rest));
        attributes.flat_map(|list| list.split(' ')).any(|word| names.contains(&word.trim_matches('_')))
    };
    let is_instantiation = outline.has("template") && !text.contains("template <") && !outline.has("extern");
    if is_instantiation || outline.has("namespace") || has_attribute(&["constructor", "destructor", "used"]) {
        return Effect::Always;
    }
    if outline.has("static_assert") {
        return if declaration.is_own { Effect::Always } else { Effect::Names(Vec::new()) };
    }
    if outline.is_function() {
        let is_on_demand =
            has_any(&["inline", "__inline", "__inline__", "static", "constexpr"]) && !has_attribute(&["global"]);
        return if outline.has("{") && !outline.is_template && !is_on_demand {
            Effect::Always
        } else {
            function(&outline)
        };
    }
    let mut names = declared_names(&outline);
    let is_class_alone = outline.has("enum") && outline.has(":") && !outline.has("{")
        || outline.tokens.ends_with(&["{", ";"])
        || matches!(outline.tokens[..], [.., key, _, ";"] if CLASS_KEYS.contains(&key));
    let is_type = has_any(&["typedef", "using"]) || has_any(&CLASS_KEYS) && is_class_alone;
    // A constant's initialiser can call a function, and a variable on the device is compiled even if it is constant.
    let is_plain_constant =
        has_any(&["const", "constexpr"]) && !outline.has("extern") && !(declaration.is_own && text.contains('('));
    let is_declared_only = outline.has("extern") && !has_any(&["=", "{"]);
    if names.is_empty() && declaration.is_own && !outline.has("enum") {
        Effect::Always
    } else if outline.has("enum") && is_type {
        let starts =
            outline.body.first().into_iter().chain(outline.body.windows(2).filter(|p| p[0] == ",").map(|p| &p[1]));
        names.extend(starts.filter(|_| !has_any(&["class", "struct"])));
        Effect::Names(names)
    } else if is_type && has_any(&CLASS_KEYS) && !outline.has("*") {
        Effect::Class(names)
    } else if is_type || outline.is_template || is_plain_constant || is_declared_only {
        Effect::Names(names)
    } else {
        Effect::Always
    }
}

fn function<'a>(outline: &Outline<'a>) -> Effect<'a> {
    let head = outline.tokens.split(|token| matches!(*token, "(" | "operator")).next().unwrap_or_default();
    let name = head.last().filter(|_| !outline.has("operator"));
    // A member is reached through its class, whose name stands before the `::`.
    let qualified = &head[..head.len() - usize::from(name.is_some())];
    let allocator =
        outline.tokens.windows(2).find(|pair| matches!(pair, ["operator", "new" | "delete"])).map(|pair| pair[1]);
    let class = match qualified {
        [.., class, "::"] | [.., class, "::", "~"] => Some(*class),
        _ => None,
    };
    let required = outline.parameters.split(|token| *token == "=").next().unwrap_or_default();
    let types = if outline.parameters.contains(&"=") {
        required.rsplitn(2, |token| *token == ",").nth(1).unwrap_or_default()
    } else {
        required
    };
    Effect::Function {
        names: class.or(name.copied()).or(allocator).into_iter().collect(),
        types: types.iter().copied().chain(class).collect(),
    }
}

/// The outermost namespace around a declaration of the toolkit or the standard library.
fn vendor_namespace(declaration: &Declaration) -> Option<&str> {
    let is_global = declaration.is_own || [&declaration.scope, &declaration.text].iter().any(|t| t.contains("\"C\""));
    let name = declaration.scope.split_once("namespace ").and_then(|(_, rest)| rest.split(' ').next());
    name.filter(|name| is_name(name) && !is_global && !declaration.scope.starts_with("inline"))
}

/// The names whose declarations differ, and those of the declarations that use such a name. Nothing if the two texts
/// may compile differently even where no other code has one of these names. A namespace is given as `std::`.
pub(super) fn affected_names<'a>(first: &'a [Declaration], second: &'a [Declaration]) -> Option<BTreeSet<String>> {
    let mut balance: FxHashMap<(&str, &str), i32> = FxHashMap::default();
    for (all, weight) in [(first, 1), (second, -1)] {
        all.iter().for_each(|one| *balance.entry((&one.scope, &one.text)).or_default() += weight);
    }
    let differs = |one: &&Declaration| balance[&(one.scope.as_str(), one.text.as_str())] != 0;
    let mut changed: Vec<_> = first.iter().chain(second).filter(differs).collect();
    let mut common: Vec<_> = second.iter().filter(|one| !differs(one)).collect();
    let global = || second.iter().filter(|one| !one.is_macro() && vendor_namespace(one).is_none());
    let declared: FxHashSet<_> = global().flat_map(|one| effect(one).names()).collect();
    let imported: FxHashSet<_> =
        global().filter(|one| one.text.starts_with("using ")).flat_map(|one| effect(one).names()).collect();

    let (mut affected, mut classes) = (BTreeSet::new(), FxHashSet::default());
    while !changed.is_empty() {
        let effects: Vec<_> = changed.iter().map(|one| effect(one)).collect();
        for effect in &effects {
            classes.extend(if let Effect::Class(names) = effect { &names[..] } else { &[] }.iter().copied());
        }
        // Macros are expanded by now, and code that used a name which `second` lacks would not compile there. So
        // only other macros can use just any of the names. The vendors' headers name their own namespaces everywhere.
        let (mut for_macros, mut for_own_code, mut for_code) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for (one, effect) in changed.iter().zip(effects) {
            let namespace = vendor_namespace(one);
            let mut names = match effect {
                // Code that cannot name the class cannot make a call that prefers this overload.
                Effect::Function { types, .. } if types.iter().any(|name| classes.contains(name)) => Vec::new(),
                effect if namespace.is_some() => effect.names(),
                // An operator is reached through the types of its operands.
                Effect::Function { names, mut types } if names.is_empty() => {
                    types.retain(|name| declared.contains(name) && !one.is_own);
                    Some(types).filter(|types| !types.is_empty())?
                }
                Effect::Always => return None,
                effect => effect.names(),
            };
            // What is in a namespace is reached through its name, or through a using-declaration.
            names.retain(|name| namespace.is_none() || imported.contains(name));
            for_code.extend(names.iter().filter(|name| !one.is_macro() && declared.contains(*name)).copied());
            for_own_code.extend(namespace);
            for_macros.extend(names.into_iter().chain(namespace));
        }
        let written = |name: &&str| format!("{name}{}", if for_own_code.contains(name) { "::" } else { "" });
        affected.extend(for_macros.iter().map(written));
        for_own_code.extend(&for_code);
        (changed, common) = common.into_iter().partition(|one| {
            let names = if one.is_macro() {
                &for_macros
            } else if one.is_own {
                &for_own_code
            } else {
                &for_code
            };
            !names.is_empty() && one.text.split(' ').any(|token| names.contains(token))
        });
    }
    Some(affected)
}

#[cfg(test)]
mod tests {
    use super::super::declarations::parse;
    use super::*;

    /// The names that are affected if `extra` is left out from before `common`.
    fn affected(extra: &str, common: &str) -> Option<String> {
        let text = |code: &str| parse(format!("# 1 \"src/a.h\"\n{code}\n{common}\n").as_bytes()).unwrap();
        Some(Vec::from_iter(affected_names(&text(extra), &text(""))?).join(","))
    }

    #[test]
    fn what_a_declaration_declares_is_affected() {
        for (extra, names) in [
            ("extern \"C\" { __attribute__((x(1))) Pair<int, long> f(int n, void (*g)(int)); }", "f"),
            ("static inline int f() { return '}'; } template <class T = int> void g(T) {}", "f,g"),
            ("typedef struct tag { int member; } *a, b[2]; typedef void (*c)(int n);", "a,b,c,tag"),
            ("enum e { A = 1, B }; enum class f { C }; extern int x, y; const int z = 1;", "A,B,e,f,x,y,z"),
            ("#define M(a) a\nnamespace std { inline double beta(double) { return 0; } }", "M,beta"),
            ("struct half {}; half operator+(half, half); float sqrt(half); inline half::half(int) {}", "half"),
            ("struct half {}; typedef float real; void f(real); void g(int, half = {});", "f,g,half,real"),
        ] {
            assert_eq!(affected(extra, "int main() { return 0; }").as_deref(), Some(names), "{extra}");
        }
    }

    #[test]
    fn so_is_whatever_uses_it() {
        let common = "void f(int); inline void g() { f(); }\n#define H g\nvoid unrelated();";
        assert_eq!(affected("void f();", common).as_deref(), Some("H,f,g"));
        assert_eq!(affected("void f();", &format!("{common} void compiled() {{ g(); }}")), None);
    }

    #[test]
    fn the_standard_librarys_names_count_through_their_namespace() {
        let system = |code: &str| format!("# 1 \"/usr/include/c\" 1 3\n{code}\n# 2 \"src/a.h\" 2\n");
        let extra = system("namespace std { double beta(double); float abs(float); }");
        assert_eq!(affected(&extra, &system("using std::abs;")).as_deref(), Some("abs,std::"));
        assert_eq!(affected(&extra, "using namespace std;"), None);
    }

    #[test]
    fn what_takes_effect_without_being_named_cannot_be_left_out() {
        for extra in [
            "int global;",
            "struct s {} instance;",
            "const int n = start();",
            "void defined() {}",
            "static __attribute__((constructor)) void early() {}",
            "static __attribute__((global)) void kernel() {}",
            "template void f<int>();",
            "double2 operator*(double2, float);",
            "using namespace std;",
            "static_assert(false, \"\");",
            "#pragma pack(1)",
        ] {
            assert_eq!(affected(extra, ""), None, "{extra}");
        }
        assert!(parse(b"auto s = R\"(\n}\n)\";").is_none());
    }
}
