//! Steps, their keys, their store, and the CMake project that runs them.

pub(crate) mod bucket;
mod depfile;
mod diagnose;
pub(crate) mod graph;
pub(crate) mod ninja;
mod record;
mod records;
pub(crate) mod schedule;
pub(crate) mod step;
