//! What any stage may use: errors, events, files, HTTP, archives, child processes and the cache.

pub(crate) mod cache;
pub(crate) mod cancel;
pub(crate) mod context;
pub(crate) mod digest;
pub(crate) mod error;
pub(crate) mod event;
pub(crate) mod files;
pub(crate) mod git;
pub(crate) mod http;
pub(crate) mod option_names;
pub(crate) mod proxy;
pub(crate) mod resources;
pub(crate) mod runner;
pub(crate) mod shell;
pub(crate) mod stamp;
pub(crate) mod tarball;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod tracked;
pub(crate) mod transfer;
