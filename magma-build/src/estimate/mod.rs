//! What work costs, and the order in which it is done.

mod calibration;
pub(crate) mod cold_build;
mod costs;
mod order;
mod progress;
pub(crate) mod schedule;
