/* From 2.41 on, glibc declares C23's sinpi, cospi and then rsqrt, which CUDA's headers declare in another way.
 * Kernel files get CUDA's alone. glibc includes this file once for each type, so it has no guard. */
#if __GLIBC_PREREQ(2, 41)
#pragma push_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
#undef __GLIBC_USE_IEC_60559_FUNCS_EXT_C23
#define __GLIBC_USE_IEC_60559_FUNCS_EXT_C23 0
#include_next <bits/mathcalls.h>
#pragma pop_macro("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23")
#else
#include_next <bits/mathcalls.h>
#endif
