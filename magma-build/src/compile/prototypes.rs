//! The routines that return a status or nothing, as the tree's own headers declare them, and the C++ that wraps one.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::support::text::{self, pattern};

/// MAGMA's own calls of a wrapped routine get this before its name.
pub(super) const INNER: &str = "magma_build_inner_";
const CODE: &str = "magma_build_code_";

static DECLARATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b(magma_int_t|void)\s+(magma\w+)\s*\(([^;{}()]*)\)\s*;"));
static ENUMERATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\btypedef\s+enum\b[^;]*\}\s*(magma\w+)\s*;"));
/// These return a size, an index, a count or a choice.
static NO_STATUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)_get(_|lw|stg|device)|_use_|recommend_|_i[sdcz]am(ax|in)$|_ivec_max$|nan_inf"));
/// The batched and native routines may keep `info` on the GPU, apart from those of the second pattern.
static DEVICE_INFO: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)batched|_native"));
static HOST_INFO: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)(getrf|potrf|rectile|gbsv|gbtrf|gbtf2)_native|gerbt_batched"));

#[derive(Debug, PartialEq)]
pub(super) struct Prototype {
    pub returns_status: bool,
    /// For each parameter, a type that is passed in the same way.
    parameters: Vec<&'static str>,
    /// The position of `info`, if that is in the host's memory.
    pub info: Option<usize>,
}

/// Reads preprocessed headers. A routine with a parameter of an unknown type is left out, and so uses the handler.
pub(super) fn parse(headers: &[u8]) -> BTreeMap<String, Prototype> {
    let string = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let enumerations: Vec<_> = ENUMERATION.captures_iter(headers).map(|found| string(&found[1])).collect();
    let read = |found: regex::bytes::Captures| {
        let list = string(&found[3]).replace('*', " * ");
        let words = |parameter| str::split_whitespace(parameter).filter(|word| *word != "const").collect::<Vec<_>>();
        let list: Vec<_> = list.split(',').map(words).filter(|words| !matches!(words[..], [] | ["void"])).collect();
        let parameters = list.iter().map(|words| passed_as(words, &enumerations)).collect::<Option<_>>()?;
        let is_on_host = !DEVICE_INFO.is_match(&found[2]) || HOST_INFO.is_match(&found[2]);
        let info = list.iter().position(|words| words[..] == ["magma_int_t", "*", "info"]).filter(|_| is_on_host);
        let returns_status = &found[1] != b"void";
        let is_wanted = info.is_some() || !returns_status || !NO_STATUS.is_match(&found[2]);
        is_wanted.then(|| (string(&found[2]), Prototype { returns_status, parameters, info }))
    };
    DECLARATION.captures_iter(headers).filter_map(read).collect()
}

fn passed_as(words: &[&str], enumerations: &[String]) -> Option<&'static str> {
    if words.iter().any(|word| *word == "*" || word.contains('[')) {
        return Some("void*");
    }
    let ([name] | [name, _]) = words else { return None };
    Some(match *name {
        "magma_int_t" | "magma_device_t" => "Int",
        // The last is another name for an enumeration.
        "int" | "magma_index_t" | "magma_type_t" => "int",
        "size_t" => "unsigned long",
        "float" => "float",
        "double" | "real_Double_t" => "double",
        "magmaFloatComplex" => "FloatComplex",
        "magmaDoubleComplex" => "DoubleComplex",
        // A half is a structure of 16 bits, which takes the place of one integer.
        "magma_queue_t" | "magma_event_t" | "magmaHalf" => "void*",
        _ if name.starts_with("magma") && name.ends_with("_ptr") => "void*",
        _ if enumerations.iter().any(|known| known == name) => "int",
        _ => return None,
    })
}

impl Prototype {
    /// What MAGMA's own code for the routine gets before its name.
    pub fn code_prefix(&self) -> &'static str {
        if self.info.is_some() { CODE } else { INNER }
    }

    /// The definition of `name` for `templates/status.cpp`. A routine with an `info` gets a second one for MAGMA's own
    /// calls, so that a caller that looks at `info` stops at a failure, and does not go on with invalid data.
    pub fn wrapper(&self, name: &str) -> String {
        let numbered = || self.parameters.iter().enumerate();
        let list = text::join(numbered().map(|(number, kind)| format!("{kind} a{number}")), ", ");
        let code = format!("{}{name}", self.code_prefix());
        let call = format!("{code}({})", text::join(numbered().map(|(number, _)| format!("a{number}")), ", "));
        let info = self.info.map_or("nullptr".into(), |number| format!("a{number}"));
        let result = if self.returns_status { "Int" } else { "void" };
        let body = |finish: &str| match self.returns_status {
            true => format!("return {finish}({call}, {info});"),
            false => format!("{call}; {finish}(0, {info});"),
        };
        let scope = format!("const Scope scope(\"{name}\", {});", self.returns_status || self.info.is_some());
        let public =
            format!("{result} {code}({list});\n{result} {name}({list}) {{ {scope} {} }}\n", body("scope.finish"));
        let inner = self.info.map(|_| format!("{result} {INNER}{name}({list}) {{ {} }}\n", body("pass_on")));
        public + &inner.unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routines_that_return_a_value_or_take_an_unknown_type_are_left_out() {
        let headers = b"typedef enum { A = 1, B } magma_uplo_t;
            magma_int_t\nmagma_dpotrf(magma_uplo_t uplo, const magma_int_t n, magmaDouble_ptr dA, magma_int_t *info);
            void magmablas_zlascl(magma_type_t type, magmaDoubleComplex by, magma_queue_t queues[2], magma_int_t* info );
            magma_int_t magma_dgetf2_native_fused(float x, magma_int_t *info);
            magma_int_t magma_dgetrs_batched(double const * const * A);
            void magmablas_dlacpy(magma_int_t n); magma_int_t magma_idamax(magma_int_t n);
            magma_int_t magma_get_dpotrf_nb(magma_int_t n); magma_int_t magma_d_spmv(magma_d_matrix A);";
        let prototype =
            |returns_status, parameters: &[_], info| Prototype { returns_status, parameters: parameters.into(), info };
        let expected = [
            ("magma_dpotrf", prototype(true, &["int", "Int", "void*", "void*"], Some(3))),
            ("magmablas_zlascl", prototype(false, &["int", "DoubleComplex", "void*", "void*"], Some(3))),
            ("magma_dgetf2_native_fused", prototype(true, &["float", "void*"], None)),
            ("magma_dgetrs_batched", prototype(true, &["void*"], None)),
            ("magmablas_dlacpy", prototype(false, &["Int"], None)),
        ];
        assert_eq!(parse(headers), expected.map(|(name, prototype)| (name.to_owned(), prototype)).into());
    }
}
