//! The operations that a user can ask for, with one file or folder for each.

pub(crate) mod build;
pub(crate) mod builder;
pub(crate) mod built;
pub(crate) mod doctor;
pub(crate) mod github_matrix;
pub(crate) mod image;
pub(crate) mod install;
pub(crate) mod pipeline;
pub(crate) mod plan;
#[cfg(feature = "s3")]
mod plan_remote;
pub(crate) mod rebuild;
pub(crate) mod routines;
pub(crate) mod smoke;
pub(crate) mod test;
#[cfg(feature = "s3")]
mod upload;
