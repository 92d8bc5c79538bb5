//! What a MAGMA library from magma-build is, and which of MAGMA's bugs are fixed in it.
//!
//! Every such library exports `const char *magma_build_info(void)`, which returns JSON. [`BuildInfo`] parses that
//! text, and also reads it from the file without loading it. [`FIXES`] says which routine needs which fix.
//!
//! ```no_run
//! use magma_info::BuildInfo;
//!
//! let info = BuildInfo::read("/opt/magma/lib/libmagma.so")?.ok_or("magma-build did not make this library")?;
//! for fix in magma_info::fixes_for("magmablas_dgemm").filter(|fix| !info.has_fix(fix.name)) {
//!     println!("{} lacks the fix {}", info.name, fix.name);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The modules hold what magma-build and magma-sys both need to know about a machine: the platforms, the layouts of
//! CUDA and ROCm, and how checksum files are read.

pub mod checksum;
mod file;
mod fixes;
pub mod linkage;
pub mod platform;
mod record;
pub mod toolkit;

pub use file::{SECTION, integer_bits};
pub use fixes::{FIXES, Fix, Trigger, fixes_for};
pub use record::{BuildInfo, SYMBOL};
