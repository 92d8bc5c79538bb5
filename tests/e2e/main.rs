//! End-to-end tests: the real program, real MAGMA and real compilers. tests/run sets them up.

mod audit;
mod cargo;
mod configuration;
mod faults;
mod kernels;
mod launchers;
mod matrix;
mod options;
mod packages;
mod refusals;
mod reuse;
mod routines;
mod smoke;
mod sources;
mod sys;
mod toolchains;
