//! End-to-end tests: the real program, real MAGMA and real compilers. tests/run sets them up.

mod audit;
mod cargo;
mod configuration;
mod faults;
mod images;
mod install;
mod installation;
mod kernels;
mod launchers;
mod manual;
mod matrix;
mod options;
mod packages;
mod planning;
mod refusals;
mod remote;
mod reuse;
mod routines;
mod signals;
mod smoke;
mod sources;
mod sys;
mod toolchains;
mod upload;
mod workflows;
