//! Uploading packages to a bucket, downloading them again, and putting them into container images.

pub(crate) mod download;
pub(crate) mod glibc;
mod image;
#[cfg(feature = "s3")]
mod lease;
#[cfg(feature = "s3")]
pub(crate) mod listing;
#[cfg(feature = "s3")]
mod remote;
#[cfg(feature = "s3")]
mod s3;
#[cfg(feature = "s3")]
pub(crate) mod share;
#[cfg(feature = "s3")]
pub(crate) mod steps;
#[cfg(feature = "s3")]
mod upload;

pub(crate) use image::ImageMaker;
pub use image::{BuiltImage, Image};
#[cfg(feature = "s3")]
pub use remote::Remote;
#[cfg(feature = "s3")]
pub(crate) use upload::upload;
#[cfg(feature = "s3")]
pub use upload::{UploadOutcome, Uploaded};
