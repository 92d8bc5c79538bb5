"""Calls magma_dgeev from a wheel, and compares its eigenvalues with NumPy's."""

import ctypes

import magma_lib
import numpy as np

N = 200
NO_VECTORS = 301


def main() -> None:
    magma = ctypes.CDLL(magma_lib.library_path())
    if magma.magma_init() != 0:
        raise SystemExit("MAGMA did not start")
    a = np.random.default_rng(1).standard_normal((N, N))
    real, imaginary, work = np.empty(N), np.empty(N), np.empty(600 * N)
    factored, info = np.array(a, order="F"), ctypes.c_int()
    magma.magma_dgeev(
        NO_VECTORS, NO_VECTORS, N, factored.ctypes, N, real.ctypes, imaginary.ctypes,
        None, 1, None, 1, work.ctypes, work.size, ctypes.byref(info),
    )  # fmt: skip
    magma.magma_finalize()

    distances = np.abs((real + 1j * imaginary)[:, None] - np.linalg.eigvals(a))
    error = max(distances.min(axis=0).max(), distances.min(axis=1).max())
    if info.value != 0 or not error < 1e-10:
        raise SystemExit(f"magma_dgeev gave info {info.value}, and is {error} off")
    print(f"{N} eigenvalues are within {error:.0e} of NumPy's")


if __name__ == "__main__":
    main()
