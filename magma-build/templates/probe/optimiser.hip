// Kernels that the optimiser treats differently from one family of processors to the next.
#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global)) void

// Whether arrays go into registers depends on how many there are.
KERNEL registers(double* x, int i, int j) {
    double a[8], b[8], c[8];
    for (int k = 0; k < 8; k++) a[k] = x[k], b[k] = x[k + 8], c[k] = x[k + 16];
    a[i] = b[j], b[i] = c[j], c[i] = a[j];
    x[0] = a[j + 1] + b[j + 2] + c[j + 3];
}

// Whether a branch is removed, or two operations are packed, depends on their speed.
template <class T> DEVICE void arithmetic(T* __restrict x, const T* __restrict y, int n) {
    for (int k = 0; k < 4; k++) x[k] = x[k] * y[k] + y[k + 4];
    T s = x[8];
    if (n > 3) s = s * s;
    if (n > 5) s = s * s + y[0];
    if (n > 7) s = (s * s + y[1]) * s;
    x[9] = s;
}

KERNEL speed(float* x, double* y, int n) {
    arithmetic(x, x + n, n);
    arithmetic(y, y + n, n);
}

// Whether a loop is unrolled depends on which offsets fit into an instruction.
template <int AT> DEVICE void loop(float** x) {
    for (int k = 0; k < 24; k++) {
        float* p = x[k] + AT;
        p[0] = p[2] * p[4], p[6] = p[8] * p[10];
    }
}

KERNEL offsets(float** x) {
    loop<-20>(x);
    loop<700>(x);
}

// The back end must be as free to fuse these as it is in a whole run, and no more.
KERNEL unfused(double* x) {
#pragma clang fp contract(off)
    x[0] = x[1] * x[2] + x[3];
}

// A function that no kernel calls must leave no trace.
DEVICE const char* unused() { return __amdgcn_processor__; }
