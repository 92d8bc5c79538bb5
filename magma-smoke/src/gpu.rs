//! What the CUDA or HIP runtime behind a MAGMA says about the GPU.

use std::ffi::{CStr, c_char, c_int};

use crate::{Error, Library, Result};

/// The GPU that cases run on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Gpu {
    /// The product's name.
    pub name: String,
    /// `sm_90`, or `gfx90a:sramecc+:xnack-`.
    pub arch: String,
    /// The CUDA or HIP version that the driver serves, and the kernel module's version where known.
    pub driver: String,
}

/// Whether `MAGMA_REQUIRE_GPU` makes a missing GPU a failure.
pub fn gpu_is_required() -> bool {
    std::env::var_os("MAGMA_REQUIRE_GPU").is_some_and(|value| !value.is_empty() && value != "0")
}

// Both runtimes use these numbers.
const STUB_LIBRARY: c_int = 34;
const INSUFFICIENT_DRIVER: c_int = 35;
const NO_DEVICE: c_int = 100;
const INVALID_DEVICE: c_int = 101;

const CUDA_CAPABILITY_MAJOR: c_int = 75;
const CUDA_CAPABILITY_MINOR: c_int = 76;

/// Room for any release's `cudaDeviceProp` or `hipDeviceProp_t`; all start with the name.
#[repr(C, align(16))]
struct Properties([u8; 8192]);

const NAME_BYTES: usize = 256;

impl Properties {
    fn text_at(&self, start: usize) -> String {
        CStr::from_bytes_until_nul(&self.0[start..]).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// `gcnArchName`, whose place differs between HIP's releases.
    fn gfx_name(&self) -> Option<String> {
        let is_start = |at: &usize| matches!(self.0[*at..], [b'g', b'f', b'x', b'0'..=b'9', ..]);
        (NAME_BYTES..self.0.len()).step_by(4).find(is_start).map(|at| self.text_at(at))
    }
}

pub(crate) struct Runtime<'a>(pub &'a Library);

impl Runtime<'_> {
    /// `name` is without its `cuda` or `hip`.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller gives the type.
        unsafe { self.0.function(&format!("{}{name}", if self.0.abi.hip { "hip" } else { "cuda" })) }
    }

    /// Calls a function that takes nothing.
    fn status(&self, name: &str) -> Result<c_int> {
        // SAFETY: the callers name functions of this type.
        unsafe { Ok(self.function::<unsafe extern "C" fn() -> c_int>(name)?()) }
    }

    /// Calls a function that writes one integer; gives its status and that integer.
    fn query(&self, name: &str) -> Result<(c_int, c_int)> {
        let mut answer = 0;
        // SAFETY: the callers name functions of this type.
        let status = unsafe { self.function::<unsafe extern "C" fn(&mut c_int) -> c_int>(name)?(&mut answer) };
        Ok((status, answer))
    }

    fn describe(&self, status: c_int) -> String {
        // SAFETY: the runtimes answer any number with a static string.
        let text = unsafe {
            let describe = self.function::<unsafe extern "C" fn(c_int) -> *const c_char>("GetErrorString");
            describe.map(|describe| CStr::from_ptr(describe(status)).to_string_lossy()).unwrap_or_default()
        };
        format!("{text} (error {status})")
    }

    fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            Ok(())
        } else {
            Err(Error::Runtime(format!("the GPU's runtime failed: {}", self.describe(status))))
        }
    }

    fn release(&self, number: c_int) -> String {
        match self.0.abi.hip {
            true => format!("HIP {}.{}", number / 10_000_000, number / 100_000 % 100),
            false => format!("CUDA {}.{}", number / 1000, number / 10 % 100),
        }
    }

    pub fn require_gpu(&self) -> Result<()> {
        let no_gpu = |reason: &str| Err(Error::NoGpu(reason.to_owned()));
        match self.query("GetDeviceCount")? {
            (0, 1..) => Ok(()),
            (0 | NO_DEVICE, _) => no_gpu("the driver shows no GPU"),
            // What some releases of HIP answer when /dev/kfd is missing.
            (INVALID_DEVICE, _) if self.0.abi.hip => no_gpu("the driver shows no GPU"),
            (STUB_LIBRARY, _) => no_gpu("the only driver library is the toolkit's stub"),
            // The same status stands for an old driver and for none at all.
            (INSUFFICIENT_DRIVER, _) => match self.query("DriverGetVersion")?.1 {
                0 => no_gpu("no GPU driver is installed"),
                driver => {
                    let needed = match self.query("RuntimeGetVersion")? {
                        (0, runtime) => format!("this MAGMA's {}", self.release(runtime)),
                        _ => "this MAGMA's toolkit".to_owned(),
                    };
                    let driver = self.release(driver);
                    Err(Error::DriverTooOld(format!("the driver is too old: it serves up to {driver}, not {needed}")))
                }
            },
            (status, _) => self.check(status),
        }
    }

    pub fn gpu(&self) -> Result<Gpu> {
        self.require_gpu()?;
        let mut properties = Properties([0; _]);
        let names = ["GetDevicePropertiesR0600", "GetDeviceProperties_v2", "GetDeviceProperties"];
        // SAFETY: each release exports the function under one of these names, with this type.
        self.check(unsafe {
            let found = names.map(|name| self.function::<unsafe extern "C" fn(&mut Properties, c_int) -> c_int>(name));
            let [first, second, last] = found;
            first.or(second).or(last)?(&mut properties, 0)
        })?;
        let arch = match self.0.abi.hip {
            true => properties.gfx_name().ok_or_else(|| Error::Runtime("HIP does not name the GPU's gfx".into()))?,
            false => format!("sm_{}{}", self.attribute(CUDA_CAPABILITY_MAJOR)?, self.attribute(CUDA_CAPABILITY_MINOR)?),
        };
        let mut driver = self.release(self.query("DriverGetVersion")?.1);
        let module = if self.0.abi.hip { "amdgpu" } else { "nvidia" };
        if let Ok(version) = std::fs::read_to_string(format!("/sys/module/{module}/version")) {
            driver = format!("{driver} ({module} {})", version.trim());
        }
        Ok(Gpu { name: properties.text_at(0), arch, driver })
    }

    fn attribute(&self, attribute: c_int) -> Result<c_int> {
        let mut value = 0;
        // SAFETY: this is the declaration in cuda_runtime_api.h.
        self.check(unsafe {
            self.function::<unsafe extern "C" fn(&mut c_int, c_int, c_int) -> c_int>("DeviceGetAttribute")?(
                &mut value, attribute, 0,
            )
        })?;
        Ok(value)
    }

    /// Waits for the GPU. MAGMA's own wait drops errors, such as a kernel's bad address.
    pub fn synchronize(&self) -> Result<()> {
        self.check(self.status("DeviceSynchronize")?)
    }

    pub fn take_last_error(&self) -> Result<Option<String>> {
        Ok(Some(self.status("GetLastError")?).filter(|status| *status != 0).map(|status| self.describe(status)))
    }
}
