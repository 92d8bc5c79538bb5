//! The scratch memory that MAGMA's routines ask for.

use std::ffi::c_void;
use std::ptr::null_mut;

use crate::buffer::{Buffer, host_vec};
use crate::ffi::integer::{Int, outcome, workspace_elements};
use crate::ffi::routines::Work;
use crate::queue::Handles;
use crate::{Error, Queue, Result, Scalar};

/// The last arguments of MAGMA's `_work` routines: host and device memory, and the bytes of each.
pub(crate) struct Workspace {
    pub host: *mut c_void,
    pub host_bytes: Int,
    pub device: *mut c_void,
    pub device_bytes: Int,
}

/// Pinning is slow, and pays only where transfers overlap with kernels.
#[derive(PartialEq)]
pub(crate) enum HostMemory {
    Pinned,
    Plain,
}

impl Workspace {
    /// Makes a call twice: to ask for the sizes, and then with the memory. The usual forms of these routines do the
    /// same, but they do not check that they got it.
    pub fn call<R>(queue: &Queue, kind: HostMemory, mut call: impl FnMut(&mut Self, &mut Handles) -> R) -> Result<R> {
        let mut work = Self { host: null_mut(), host_bytes: -1, device: null_mut(), device_bytes: -1 };
        queue.run(|on| call(&mut work, on))?;
        let bytes_if = |wanted| if kind == wanted { work.host_bytes as usize } else { 0 };
        let pinned = Buffer::pinned(queue, bytes_if(HostMemory::Pinned))?;
        // A u128 is aligned like the widest complex number.
        let mut plain = host_vec(bytes_if(HostMemory::Plain).div_ceil(size_of::<u128>()), 0_u128)?;
        let device = Buffer::device(queue, work.device_bytes as usize)?;
        work.host = if kind == HostMemory::Pinned { pinned.at(0) } else { plain.as_mut_ptr().cast() };
        work.device = device.at(0);
        queue.run(|on| call(&mut work, on))
    }
}

/// Calls an eigensolver or the SVD twice: to ask for the sizes of its workspaces, and then with them. It gets at least
/// `reals` and `integers`, since not every routine says how many it needs.
pub(crate) fn iterate<T: Scalar>(
    queue: &Queue,
    routine: &'static str,
    reals: usize,
    integers: usize,
    mut call: impl FnMut(Work<T>, &mut Int) -> Int,
) -> Result<()> {
    let (mut scalar, mut real, mut integer, mut info) = (T::Raw::default(), T::RawReal::default(), 0, 0);
    let question = Work { scalars: (&mut scalar, -1), reals: (&mut real, -1), integers: (&mut integer, -1) };
    queue.on_device(|| call(question, &mut info))?;
    outcome(routine, info)?;

    let length = |asked: f64, least: usize| workspace_elements(&[&[(asked as usize).max(least).max(1)]]);
    let mut scalars = host_vec(length(T::from_raw(scalar).parts().0.into(), 0)?, scalar)?;
    let mut reals = host_vec(length(real.into(), if T::IS_COMPLEX { reals } else { 0 })?, real)?;
    let mut integers = host_vec(length(integer as f64, integers)?, 0)?;
    let work = Work { scalars: whole(&mut scalars), reals: whole(&mut reals), integers: whole(&mut integers) };
    queue.run(|_| call(work, &mut info))?;
    outcome(routine, info)?.map_or(Ok(()), |_| Err(Error::NoConvergence))
}

fn whole<E>(elements: &mut [E]) -> (*mut E, Int) {
    (elements.as_mut_ptr(), elements.len() as Int)
}
