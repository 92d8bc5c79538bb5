// The least that shows whether the host compiler, the emulator's header and CUDA's work together.
__global__ void root(double* x) { *x = sqrt(*x); }

void launch(double* x) { emulator::launch("root", root, 1, 1)(x); }
