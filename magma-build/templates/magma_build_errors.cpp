// Checks the result of every kernel launch, and of the calls that src/compile/calls.rs lists. The build renames those
// functions in MAGMA's objects, so that the calls come here. This file declares what it needs of the runtime, whose
// headers are slow to compile.
#include <cxxabi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGMA_BUILD_FOR_@BACKEND@
#define MAGMA_BUILD_IS_EMULATED @IS_EMULATED@
#define EXPORT extern "C" __attribute__((visibility("default")))

#ifdef MAGMA_BUILD_FOR_hip
#define ERROR_STRING hipGetErrorString
#else
#define ERROR_STRING cudaGetErrorString
#endif
extern "C" const char* ERROR_STRING(int code);

// It has the layout of dim3.
struct magma_build_size {
    unsigned x, y, z;
};

namespace {

typedef magma_build_size Size;
typedef void (*Handler)(const char* name, int code, const char* message);

Handler handler;

// These are MAGMA_ERR, MAGMA_ERR_HOST_ALLOC and MAGMA_ERR_DEVICE_ALLOC.
enum { unknown_error = -100, host_error = -112, device_error = -113 };

// The routine that the program called on this thread, and how it has gone so far.
struct Scope {
    const char* routine;
    bool has_status;
    int error;
    // An allocation has failed, so the routine may hold null pointers.
    bool is_starved;
};
__thread Scope scope;

// The first failure in that routine.
struct Failure {
    int code;
    // MAGMA's own error says as much as the message would.
    bool is_plain;
    char name[512], message[1024];
};
__thread Failure first;

// The failure is a copy, since the handler may call MAGMA.
void call_handler(Failure failure) {
    const Handler current = __atomic_load_n(&handler, __ATOMIC_ACQUIRE);
    if (current) return current(failure.name, failure.code, failure.message);
    fflush(stdout);
    fprintf(stderr,
            "%s The routine cannot return an error, so the program ends here. "
            "Call magma_build_set_error_handler to handle this yourself.\n",
            failure.message);
    abort();
}

// The routine reports the failure when it ends. Outside of a wrapped routine, the handler gets it at once.
__attribute__((format(printf, 5, 6))) void fail(int error, bool is_plain, const char* name, int code,
                                                const char* format, ...) {
    if (scope.error) return;
    first.code = code;
    first.is_plain = is_plain;
    snprintf(first.name, sizeof first.name, "%s", name);
    va_list values;
    va_start(values, format);
    vsnprintf(first.message, sizeof first.message, format, values);
    va_end(values);
    if (scope.routine)
        scope.error = error;
    else
        call_handler(first);
}

// MAGMA launches on no rows or no columns, and its arithmetic can make such a count slightly negative. A count that
// overflowed is far below that.
bool is_empty(Size size) {
    const auto is_none = [](unsigned count) { return int(count) <= 0 && int(count) >= -65535; };
    return is_none(size.x) || is_none(size.y) || is_none(size.z);
}

// MAGMA launches these kernels through a function that returns a result, and then drops the result.
bool has_no_fallback(const char* kernel) {
    const char* const names[] = {"gbtf2_native_kernel", "getf2_native_kernel", "getf2_nopiv_batched_kernel"};
    for (const char* name : names) {
        const char* found = strstr(kernel, name);
        if (found && found[strlen(name)] != '_') return true;
    }
    return false;
}

}  // namespace

EXPORT Handler magma_build_set_error_handler(Handler next) {
    return __atomic_exchange_n(&handler, next, __ATOMIC_ACQ_REL);
}

EXPORT void magma_build_clear_error(void) {
    scope.error = 0;
    scope.is_starved = false;
}

EXPORT int magma_build_error(void) { return scope.error; }

EXPORT int magma_build_is_starved(void) { return scope.is_starved; }

// Each wrapper calls this first. Only the outermost one on a thread gets true, and it alone calls the next two.
EXPORT bool magma_build_enter(const char* routine, bool has_status) {
    if (scope.routine) return false;
    scope = {routine, has_status, 0, false};
    return true;
}

EXPORT void magma_build_leave(void) { scope = {}; }

// Reports the failure of a routine that has failed, and gives the error that it is to return.
EXPORT long magma_build_report(long status, long info) {
    const Scope ended = scope;
    scope = {};
    if (!ended.has_status) return call_handler(first), 0;
    const long own = status < 0 ? status : info < 0 ? info : 0, error = own ? own : ended.error;
    if (!own || own == unknown_error || !first.is_plain)
        fprintf(stderr, "%s %s reports the error %ld.\n", first.message, ended.routine, error);
    return error;
}

// `is_tried` says that the result of the launch goes back to MAGMA, which may then use another kernel.
EXPORT void magma_build_refused(const char* kernel, bool is_tried, int code, const char* cause, Size grid, Size block,
                                size_t shared_bytes) {
    if (is_empty(grid) || is_empty(block) || (is_tried && !has_no_fallback(kernel))) return;
    char name[sizeof first.name];
    char* demangled = strncmp(kernel, "_Z", 2) == 0 ? abi::__cxa_demangle(kernel, nullptr, nullptr, nullptr) : nullptr;
    snprintf(name, sizeof name, "%s", demangled ? demangled : kernel);
    free(demangled);
    fail(unknown_error, false, name, code,
         "MAGMA could not launch %s: %s (error %d). The launch had %u x %u x %u blocks of %u x %u x %u threads, "
         "and %zu bytes of dynamic shared memory.",
         name, cause, code, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes);
}

// Each function below stands for one `Kind` of src/compile/calls.rs, which says what it is for.

// status.cpp makes these. A function that takes only integers and pointers can be given more of them than it reads.
struct magma_build_call {
    const char* name;
    void (*function)();
    const long* a;
    // A bit for each argument that is a size.
    unsigned sizes;

    long run() const {
        typedef long L;
        typedef L (*Fixed)(L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L);
        return reinterpret_cast<Fixed>(function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                                 a[11], a[12], a[13], a[14], a[15], a[16], a[17], a[18], a[19], a[20],
                                                 a[21], a[22], a[23]);
    }

    // As with a grid, a size that is 0 or slightly negative means that there is nothing to do.
    template <typename Integer>
    bool is_empty() const {
        for (int i = 0; sizes >> i; i++)
            if ((sizes >> i & 1) && Integer(a[i]) <= 0 && Integer(a[i]) >= -(1 << 24)) return true;
        return false;
    }

    // The function then reports its own failures, and may leave by longjmp, as a program's own magma_xerbla might.
    long run_outside_scope() const {
        const Scope outer = scope;
        scope = {};
        const long result = run();
        scope = outer;
        return result;
    }
};

namespace {

typedef magma_build_call Call;

long allocate(const Call& call, int error, const char* kind) {
    const long result = call.run();
    if (int(result) == 0 || !call.a[0]) return result;
    *reinterpret_cast<void**>(call.a[0]) = nullptr;
    if (call.is_empty<long>()) return result;
    fail(error, true, call.name, int(result), "MAGMA could not allocate %zu bytes of %s memory with %s.",
         size_t(call.a[1]), kind, call.name);
    scope.is_starved = scope.routine != nullptr;
    return result;
}

long check_runtime(const Call& call) {
    // With this error the process is ending, and the call comes from a static object's destructor.
    const int unloading = 4;
    const long result = call.run();
    if (int(result) != 0 && int(result) != unloading && !call.is_empty<long>())
        fail(unknown_error, false, call.name, int(result), "MAGMA's call of %s failed: %s (error %d).", call.name,
             ERROR_STRING(int(result)), int(result));
    return result;
}

long check_status(const Call& call) {
    const long result = call.run();
    if (int(result) != 0 && !call.is_empty<int>())
        fail(unknown_error, false, call.name, int(result), "MAGMA's call of %s failed with the status %d.", call.name,
             int(result));
    return result;
}

}  // namespace

EXPORT long magma_build_on_DeviceMemory(const Call& call) { return allocate(call, device_error, "device"); }

EXPORT long magma_build_on_HostMemory(const Call& call) { return allocate(call, host_error, "host"); }

EXPORT long magma_build_on_Copy(const Call& call) { return scope.is_starved ? 0 : check_runtime(call); }

EXPORT long magma_build_on_Blas(const Call& call) { return scope.is_starved ? 0 : check_status(call); }

EXPORT long magma_build_on_Wait(const Call& call) { return check_runtime(call); }

EXPORT long magma_build_on_Creation(const Call& call) { return scope.has_status ? check_status(call) : call.run(); }

EXPORT long magma_build_on_Attempt(const Call& call) { return scope.error ? call.run() : call.run_outside_scope(); }

EXPORT long magma_build_on_Complaint(const Call& call) {
    const char* routine = reinterpret_cast<const char*>(call.a[0]);
    const int error = -int(call.a[1]);
    const bool is_argument = error > unknown_error;
    // A routine with no status that refuses the program's own argument has only ever printed that.
    const bool is_about_caller = is_argument && !scope.has_status && scope.routine && !strcmp(routine, scope.routine);
    const long result = scope.error ? call.run() : call.run_outside_scope();
    if (scope.routine && error < 0 && !is_about_caller)
        fail(is_argument ? unknown_error : error, true, routine, error, "MAGMA's call of %s failed with the error %d.",
             routine, error);
    return result;
}

// The emulator calls magma_build_refused by itself.
#if !MAGMA_BUILD_IS_EMULATED

#ifdef MAGMA_BUILD_FOR_hip
#define PUSH __hipPushCallConfiguration
#define POP __hipPopCallConfiguration
#define REGISTER __hipRegisterFunction
#else
#define PUSH __cudaPushCallConfiguration
#define POP __cudaPopCallConfiguration
#define REGISTER __cudaRegisterFunction
#endif

// The name to which the build changes a call of the runtime's `function`.
#define PASTE(first, second) first##second
#define CHECKED(function) PASTE(magma_build_checked_, function)

extern "C" {
int PUSH(Size grid, Size block, size_t shared_bytes, void* stream);
int POP(Size* grid, Size* block, size_t* shared_bytes, void* stream);
void REGISTER(void** module, const void* kernel, char* device_function, const char* name, int thread_limit, void* tid,
              void* bid, void* block, void* grid, int* warp_size);
}

namespace {

const char unknown[] = "a kernel";

// The kernels' names, newest first. Constructors of other files add to it, so it must need no constructor itself.
struct Name {
    const void* kernel;
    const char* text;
    Name* next;
};
Name* names;

void remember(const void* kernel, const char* text) {
    Name* name = static_cast<Name*>(malloc(sizeof(Name)));
    if (!name) return;
    *name = {kernel, text, __atomic_load_n(&names, __ATOMIC_RELAXED)};
    while (!__atomic_compare_exchange_n(&names, &name->next, name, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    }
}

// The code for <<<...>>> pops its configuration just before it launches, and drops the launch's result.
__thread bool has_popped;

// CUDA 13 launches through a handle, which it asks for before a kernel's first launch. Without a usable GPU there is
// no handle, and this is then the only clue to the kernel.
__thread const void* without_handle;

const char* name_of(const void* kernel) {
    for (const Name* name = __atomic_load_n(&names, __ATOMIC_ACQUIRE); name; name = name->next)
        if (name->kernel == kernel) return name->text;
    return unknown;
}

int check(int code, const void* kernel, Size grid, Size block, size_t shared_bytes) {
    const bool is_tried = !has_popped;
    if (!kernel) kernel = without_handle;
    has_popped = false;
    without_handle = nullptr;
    if (code != 0) magma_build_refused(name_of(kernel), is_tried, code, ERROR_STRING(code), grid, block, shared_bytes);
    return code;
}

}  // namespace

EXPORT void CHECKED(REGISTER)(void** module, const void* kernel, char* device_function, const char* name,
                              int thread_limit, void* tid, void* bid, void* block, void* grid, int* warp_size) {
    remember(kernel, name);
    REGISTER(module, kernel, device_function, name, thread_limit, tid, bid, block, grid, warp_size);
}

// If either of these two fails, the compiler's code leaves out the launch.
EXPORT int CHECKED(PUSH)(Size grid, Size block, size_t shared_bytes, void* stream) {
    const int code = PUSH(grid, block, shared_bytes, stream);
    if (code != 0) magma_build_refused(unknown, false, code, ERROR_STRING(code), grid, block, shared_bytes);
    return code;
}

EXPORT int CHECKED(POP)(Size* grid, Size* block, size_t* shared_bytes, void* stream) {
    const int code = POP(grid, block, shared_bytes, stream);
    has_popped = code == 0;
    if (code != 0) magma_build_refused(unknown, false, code, ERROR_STRING(code), {1, 1, 1}, {1, 1, 1}, 0);
    return code;
}

// Not every release of a runtime has every one of these functions, so they are weak.
#define LAUNCH(function, Bytes)                                                                                  \
    extern "C" __attribute__((weak)) int function(const void*, Size, Size, void**, Bytes, void*);                \
    EXPORT int CHECKED(function)(const void* kernel, Size grid, Size block, void** arguments, Bytes shared_bytes, \
                                 void* stream) {                                                                 \
        if (scope.is_starved) return check(0, kernel, grid, block, shared_bytes);                                \
        return check(function(kernel, grid, block, arguments, shared_bytes, stream), kernel, grid, block,        \
                     shared_bytes);                                                                              \
    }

@LAUNCHES@
#ifdef MAGMA_BUILD_FOR_cuda
extern "C" __attribute__((weak)) int __cudaGetKernel(const void** handle, const void* kernel);

EXPORT int CHECKED(__cudaGetKernel)(const void** handle, const void* kernel) {
    const int code = __cudaGetKernel(handle, kernel);
    if (code == 0)
        remember(*handle, name_of(kernel));
    else
        without_handle = kernel;
    return code;
}
#endif

#endif
