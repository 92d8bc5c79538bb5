//! Loading MAGMA when the program runs.
//!
//! The first call of any function loads it, and aborts the program if that fails or the function is missing. A program
//! that can do without MAGMA asks first:
//!
//! ```
//! match magma_sys::loader::load() {
//!     Ok(magma) if magma.symbol("magma_dgesv_gpu").is_some() => println!("using MAGMA for {}", magma.backend()),
//!     Ok(_) => println!("this MAGMA was built without dgesv_gpu"),
//!     Err(error) => println!("{error}"),
//! }
//! ```

#[expect(dead_code, reason = "the build script uses the rest")]
mod find;
mod open;
#[cfg(test)]
mod tests;

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock, PoisonError};

use libloading::os::unix;
use magma_info::BuildInfo;

use crate::{BACKEND, magma_int_t};
use find::abi::{BINDINGS, is_supported};

type Result<T> = std::result::Result<T, String>;

/// Why no MAGMA was loaded: the cause, then the remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadError(String);

impl std::fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

/// The MAGMA that this crate's functions call.
#[derive(Debug)]
pub struct Library {
    /// Never closed: GPU runtimes have threads and exit handlers that outlive a `dlclose`.
    handle: ManuallyDrop<unix::Library>,
    /// `None` for a MAGMA that magma-build did not make.
    info: Option<BuildInfo>,
    patches: Vec<String>,
    /// It is a later release than that of the bindings.
    is_later: bool,
}

/// Loads MAGMA, once for the process, and checks its version and the width of its integers.
///
/// It is taken from `MAGMA_DIR`, or else `MAGMA_HOME`: a prefix, or a tarball from magma-build. With neither set, it is
/// the `libmagma.so` that the system finds. After a failure, the next call tries again.
pub fn load() -> std::result::Result<&'static Library, LoadError> {
    static LOADED: Mutex<Option<&'static Library>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(library) = *loaded {
        return Ok(library);
    }
    let library = match ["MAGMA_DIR", "MAGMA_HOME"].into_iter().find_map(|name| Some((name, variable(name)?))) {
        Some((name, path)) => {
            open::named(path.as_ref()).and_then(Library::checked).map_err(|error| format!("{name}={path}: {error}"))
        }
        None => open::system().and_then(Library::checked),
    };
    Ok(loaded.insert(Box::leak(Box::new(library.map_err(LoadError)?))))
}

impl Library {
    /// The address of a function of MAGMA, or of a library that it needs, such as CUDA's runtime.
    ///
    /// A function whose parameters differ from those of its binding counts as missing.
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        self.address(name).filter(|_| !self.has_changed(name))
    }

    /// Whether this is one of the 12 functions that MAGMA 2.10 gave other parameters.
    fn has_changed(&self, name: &str) -> bool {
        let Some((start, "core" | "smallsq" | "strided_smallsq")) = name.split_once("gemv_batched_") else {
            return false;
        };
        // Commits between the two releases call themselves 2.9.0. The change that matters also added this function.
        let is_after_change = self.is_later || self.address(&format!("{start}gemv_batched_internal")).is_some();
        is_after_change && matches!(start.strip_prefix("magmablas_"), Some("s" | "d" | "c" | "z"))
    }

    /// The function behind a binding, or why it cannot be called.
    fn function(&self, name: &str) -> Result<NonNull<c_void>> {
        self.symbol(name).ok_or_else(|| match self.has_changed(name) {
            true => {
                format!("{name} has other parameters in this MAGMA than in {BINDINGS}0; call it only with that release")
            }
            false => format!("this MAGMA has no {name}; build one with it in --routines"),
        })
    }

    fn address(&self, name: &str) -> Option<NonNull<c_void>> {
        // SAFETY: any symbol can be taken for an address.
        NonNull::new(*unsafe { self.handle.get::<*mut c_void>(name) }.ok()?)
    }

    /// `"cuda"` or `"hip"`, or `"cpu"` or `"cpu-hip"` for their emulators.
    pub fn backend(&self) -> &'static str {
        match ["magma_cpu_launch_count", "magma_queue_get_hip_stream"].map(|name| self.symbol(name).is_some()) {
            [false, false] => "cuda",
            [false, true] => "hip",
            [true, false] => "cpu",
            [true, true] => "cpu-hip",
        }
    }

    /// The patches that magma-build applied to it. Any other MAGMA has none.
    pub fn patches(&self) -> &[String] {
        &self.patches
    }

    /// What the library says about itself, which includes the fixes that it has. Any other MAGMA gives `None`.
    pub fn build_info(&self) -> Option<&BuildInfo> {
        self.info.as_ref()
    }

    /// `file` is where it was loaded from, or the archive that it was linked from.
    fn new(handle: ManuallyDrop<unix::Library>, file: Option<&Path>) -> Self {
        // SAFETY: this is the function's type, and it returns a constant string.
        let record = unsafe {
            let function = handle.get::<unsafe extern "C" fn() -> *const c_char>(magma_info::SYMBOL);
            function.ok().map(|function| CStr::from_ptr(function()))
        };
        let info = match record {
            Some(json) => BuildInfo::parse(json.to_bytes()).ok(),
            None => file.and_then(|file| BuildInfo::read(file).ok()?),
        };
        let patches = info.iter().flat_map(BuildInfo::patch_names).map(str::to_owned).collect();
        Self { handle, info, patches, is_later: false }
    }

    fn checked(mut self) -> Result<Self> {
        // A 32-bit MAGMA writes only the low half of each number.
        let mut numbers = [-1_i64; 3];
        // SAFETY: this is the declaration in magma_auxiliary.h, with room for either width.
        unsafe {
            let version = self.handle.get::<unsafe extern "C" fn(*mut i64, *mut i64, *mut i64)>("magma_version");
            let [major, minor, micro] = &mut numbers;
            version.map_err(|_| "this library has no magma_version, so it is not MAGMA")?(major, minor, micro);
        }
        let version = numbers.map(|number| (number as i32).to_string()).join(".");
        self.is_later = !version.starts_with(BINDINGS);
        if !is_supported(&version) {
            return Err(format!(
                "this is MAGMA {version}, whose functions may differ from those of {BINDINGS}0, for which this program \
                 was built; `magma-build build --magma-version {BINDINGS}0` makes that"
            ));
        }
        let (bits, own) = (if numbers[0] < 0 { 32 } else { 64 }, magma_int_t::BITS);
        if bits != own {
            return Err(format!(
                "this MAGMA has {bits}-bit integers, and this program was built for {own}; use a MAGMA built {} \
                 --ilp64, or build the program with MAGMA_INTEGER_BITS={bits}",
                if own == 64 { "with" } else { "without" }
            ));
        }
        // CUDA's complex numbers are aligned more strictly, so they serve HIP too, but not the reverse.
        if BACKEND.ends_with("hip") && !self.backend().ends_with("hip") {
            return Err("this MAGMA is not for HIP; use one that is, or build the program without MAGMA_BACKEND".into());
        }
        Ok(self)
    }
}

/// One of the bindings' functions.
pub(crate) struct Function {
    /// It has a zero byte at each end, by which `magma-build --routines-from` finds it in a built program.
    name: &'static str,
    address: OnceLock<unsafe extern "C" fn()>,
}

impl Function {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, address: OnceLock::new() }
    }

    /// # Safety
    ///
    /// `F` must be the function's type.
    pub(crate) unsafe fn get<F>(&self) -> F {
        // SAFETY: all pointers to functions have one size.
        unsafe { std::mem::transmute_copy(self.address()) }
    }

    fn address(&self) -> &unsafe extern "C" fn() {
        self.address.get_or_init(|| {
            let name = self.name.trim_matches('\0');
            let library = load().unwrap_or_else(|error| panic!("{name} was called, but {error}"));
            let found = library.function(name).unwrap_or_else(|error| panic!("{error}"));
            // SAFETY: it is a function, and is called only through its own type.
            unsafe { std::mem::transmute::<NonNull<c_void>, unsafe extern "C" fn()>(found) }
        })
    }
}

/// A variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

fn target_cpu() -> String {
    std::env::consts::ARCH.to_owned()
}
