// The least that shows whether the compilers and the runtime's headers work together.
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#include <cmath>

__global__ void root(double* x) { *x = sqrt(*x); }

void launch(double* x) { root<<<1, 1>>>(x); }
