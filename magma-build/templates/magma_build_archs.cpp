#include "magma_config.h"

const char* magma_build_cuda_archs() { return "@ARCHS@"; }
int magma_build_cuda_arch_min() { return @MINIMUM@; }
