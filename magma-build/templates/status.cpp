// Stands in front of one object's routines, and between that object and the functions whose failure it may drop.
// It includes no header, since there is one such file for each object. The types are only those of the calling convention.
typedef @INTEGER@ Int;
struct FloatComplex { float x, y; };
struct alignas(16) DoubleComplex { double x, y; };

// magma_build_errors.cpp has these.
struct magma_build_call { const char* name; void (*function)(); const long* arguments; unsigned sizes; };
extern "C" bool magma_build_enter(const char* routine, bool has_status);
extern "C" int magma_build_error(void);
extern "C" long magma_build_report(long status, long info);
extern "C" void magma_build_leave(void);

namespace {

struct Scope {
    const bool is_outermost;
    Scope(const char* routine, bool has_status) : is_outermost(magma_build_enter(routine, has_status)) {}
    ~Scope() { if (is_outermost) magma_build_leave(); }

    Int finish(Int status, void* pointer) const {
        Int* const info = static_cast<Int*>(pointer);
        if (!is_outermost || !magma_build_error()) return status;
        const Int error = magma_build_report(status, info ? *info : 0);
        if (info) *info = error;
        return error;
    }
};

inline Int pass_on(Int status, void* pointer) {
    Int* const info = static_cast<Int*>(pointer);
    const Int error = magma_build_error();
    if (!error || !info || status < 0) return status;
    if (*info >= 0) *info = error;
    return *info;
}

}  // namespace

// Several objects may call the same function, so the stand-in is weak.
#define WATCH(function, kind, sizes)                                                                                   \
    void function();                                                                                                   \
    long magma_build_on_##kind(const magma_build_call&);                                                               \
    __attribute__((weak, visibility("hidden"))) long magma_build_watched_##function(                                   \
        long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, long n, \
        long o, long p, long q, long r, long s, long t, long u, long v, long w, long x) {                              \
        const long arguments[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x};             \
        return magma_build_on_##kind({#function, function, arguments, sizes});                                         \
    }

#pragma GCC visibility push(default)
extern "C" {
@WRAPPERS@}
#pragma GCC visibility pop
