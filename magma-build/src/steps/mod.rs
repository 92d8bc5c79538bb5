//! Steps, their keys, and the CMake project that runs them.

pub(crate) mod diagnose;
pub(crate) mod ninja;
pub(crate) mod step;
