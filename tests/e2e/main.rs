//! End-to-end tests: the real program, real MAGMA and real compilers. tests/run sets them up.
