//! The functions whose failure MAGMA may drop, and the places where it recovers from one on purpose.
//!
//! An object's calls of such a function are renamed, so that they pass through `templates/magma_build_errors.cpp`.
//! All of these functions take only integers and pointers, so one stand-in fits them all.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::unit::Unit;
use crate::spec::index;
use crate::support::text::pattern;

pub(super) const WATCHED: &str = "magma_build_watched_";

/// How a call is checked. `templates/magma_build_errors.cpp` has a function for each variant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// After one of these two fails, the routine's launches, copies and BLAS calls are left out.
    DeviceMemory,
    HostMemory,
    Copy,
    Blas,
    Wait,
    /// A part of a queue, or an event. A program may hold a queue that it never uses, so this counts only in a routine
    /// with a status. Elsewhere the first use fails.
    Creation,
    /// `magma_xerbla`.
    Complaint,
    /// A routine that MAGMA tries, and replaces by another if it returns an error.
    Attempt,
}

/// A name, its kind, and the positions of the arguments that are sizes. The first row that matches counts. `$` stands
/// for `cuda` or `hip`, and `%` for `cublas` or `hipblas`.
const FUNCTIONS: [(&str, Kind, &[u32]); 19] = [
    ("magma_malloc|$Malloc(Async|Managed)?", Kind::DeviceMemory, &[1]),
    ("magma_malloc_(cpu|pinned)|$(MallocHost|HostAlloc|HostMalloc)", Kind::HostMemory, &[1]),
    ("magma_xerbla", Kind::Complaint, &[]),
    ("magma_memset(_async)?|$Mem(set|cpy|cpyToSymbol|cpyFromSymbol)(Async)?", Kind::Copy, &[2]),
    ("$Memcpy2D(Async)?", Kind::Copy, &[4, 5]),
    ("$Memset2D(Async)?", Kind::Copy, &[3, 4]),
    ("$(Stream|Device)Synchronize", Kind::Wait, &[]),
    ("$(Stream|Event)Create(WithFlags)?|%Create", Kind::Creation, &[]),
    ("%[GS]etVector(Async)?", Kind::Blas, &[0]),
    ("%[GS]etMatrix(Async)?", Kind::Blas, &[0, 1]),
    ("%[SDCZ]rotm?g", Kind::Blas, &[]),
    ("%(I[sdcz]am(ax|in)|[SDCZ][sdcz]?(asum|axpy|copy|dot[cu]?|nrm2|rotm?|scal|swap))", Kind::Blas, &[1]),
    ("%[SDCZ]ger[cu]?", Kind::Blas, &[1, 2]),
    ("%[SDCZ](he|sy)(mv|r2?)", Kind::Blas, &[2]),
    ("%[SDCZ](gemv|dgmm)", Kind::Blas, &[2, 3]),
    ("%[SDCZ]tr[ms]v", Kind::Blas, &[4]),
    ("%[SDCZ](geam|(he|sy)(mm|r2?k))", Kind::Blas, &[3, 4]),
    ("%([SDCZH]g|G)emm", Kind::Blas, &[3, 4, 5]),
    ("%[SDCZ]tr[ms]m", Kind::Blas, &[5, 6]),
];

/// cuBLAS's old interface takes numbers by value and returns no status. Its names are these, with no `_v2`.
static OLD_CUBLAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)^cublas(I|[SDCZ])[a-z2]+$"));

/// The dense library's fallbacks, as a file's name and the functions whose failure it handles. The drivers go on out of
/// core or on the host, and the solvers in mixed precision go on in full precision.
const FALLBACKS: [(&str, &str); 4] = [
    ("[sdcz](geqrf|getrf|potrf|gesv|posv)", "magma_malloc"),
    ("[sdcz](gesv|posv)", "magma_[sdcz](ge|po)trf_gpu"),
    ("(ds|zc|dx)gesv(_gmres)?_gpu", "magma_malloc_cpu"),
    (
        "(ds|zc|dx|dsh)(ge|geqr|he|po|sy)sv(_gmres)?_gpu",
        "magma_([sc](getrf|potrf|geqr[fs]|(he|sy)trf_nopiv)|x(sh|hs)getrf|shpotrf)_(gpu|native)",
    ),
];

fn whole(source: &str) -> Regex {
    pattern(&format!("(?-u)^({source})$"))
}

#[derive(Debug, PartialEq)]
pub(super) struct Watch {
    kind: Kind,
    sizes: &'static [u32],
}

impl Watch {
    /// How the calls of `function` in `unit` are checked, if they are.
    pub fn of(unit: &Unit, function: &str) -> Option<Self> {
        // The sparse library checks its own calls. The other files named here only return a result to the program.
        let file = index::stem(&unit.source);
        let is_exempt = unit.is_sparse || file == "alloc" || file.contains("f77");
        if is_exempt { None } else { Self::in_file(file, function) }
    }

    fn in_file(file: &str, function: &str) -> Option<Self> {
        static HANDLED: LazyLock<[(Regex, Regex); FALLBACKS.len()]> =
            LazyLock::new(|| FALLBACKS.map(|(files, functions)| (whole(files), whole(functions))));
        static NAMES: LazyLock<[Regex; FUNCTIONS.len()]> = LazyLock::new(|| {
            let spelt = |name: &str| name.replace('$', "(cuda|hip)").replace('%', "(cu|hip)blas");
            let variants = "((Strided)?Batched)?(Ex)?(_v2)?(_64|_ptds|_ptsz|_spt)?";
            FUNCTIONS.map(|(name, ..)| whole(&format!("({}){variants}", spelt(name))))
        });
        let (file, function) = (file.as_bytes(), function.as_bytes());
        let is_old = OLD_CUBLAS.is_match(function) && !function.ends_with(b"geam") && !function.ends_with(b"dgmm");
        let row = NAMES.iter().position(|name| name.is_match(function)).filter(|_| !is_old);
        let watch = row.map(|row| Self { kind: FUNCTIONS[row].1, sizes: FUNCTIONS[row].2 });
        match HANDLED.iter().any(|(files, functions)| files.is_match(file) && functions.is_match(function)) {
            true => watch.is_none().then_some(Self { kind: Kind::Attempt, sizes: &[] }),
            false => watch,
        }
    }

    /// The stand-in for `function`, for `templates/status.cpp`.
    pub fn definition(&self, function: &str) -> String {
        format!(
            "WATCH({function}, {:?}, {})\n",
            self.kind,
            self.sizes.iter().map(|position| 1 << position).sum::<u32>()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_watched_unless_its_file_recovers_from_it() {
        let kind = |file, function| Watch::in_file(file, function).map(|watch| watch.kind);
        assert_eq!(kind("dgetrf_gpu", "magma_malloc"), Some(Kind::DeviceMemory));
        assert_eq!(kind("dgetrf", "magma_malloc"), None);
        assert_eq!(kind("dgesv", "magma_dgetrf_gpu"), Some(Kind::Attempt));
        assert_eq!(kind("dgesv_gpu", "magma_dgetrf_gpu"), None);
        assert_eq!(kind("zcposv_gpu", "magma_cpotrf_gpu"), Some(Kind::Attempt));
        assert_eq!(kind("zcposv_gpu", "magma_zpotrf_gpu"), None);
        for function in ["cublasDgemm_v2", "hipblasZtrsm", "cublasGemmEx", "cublasSgemmBatched", "cublasDznrm2_v2"] {
            assert_eq!(kind("own", function), Some(Kind::Blas), "{function}");
        }
        for function in ["cublasDgemm", "cublasSetStream_v2", "cudaFuncSetAttribute", "cudaFree", "cusparseCreate"] {
            assert_eq!(kind("own", function), None, "{function}");
        }
    }

    #[test]
    fn every_blas_function_that_magma_calls_is_watched() {
        let is_setting = pattern("Destroy|Mode|SetStream|GetVersion|_const");
        let imports = include_str!("../../data/symbols.tsv").split(|c: char| !c.is_alphanumeric() && c != '_');
        let blas: Vec<_> =
            imports.filter(|name| name.starts_with("cublas") && !is_setting.is_match(name.as_bytes())).collect();
        let missed: Vec<_> = blas.iter().filter(|name| Watch::in_file("own", name).is_none()).collect();
        assert!(blas.len() > 100 && missed.is_empty(), "{} functions, missing {missed:?}", blas.len());
    }
}
