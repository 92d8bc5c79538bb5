//! What work costs, and the order in which it is done.

pub(crate) mod calibration;
pub(crate) mod cold_build;
pub(crate) mod costs;
pub(crate) mod order;
pub(crate) mod progress;
