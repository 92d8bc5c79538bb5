// Calls MAGMA and LAPACK in the precision of the running case. Routines are looked up by name, so that a library which
// lacks one still links. The arguments of MAGMA's are checked against its headers in all four precisions.
#pragma once

#include <magma_v2.h>

#include <string>

#include "arrays.h"

extern char precision;  // s, d, c or z
extern magma_queue_t queue;
inline bool is_complex() { return precision == 'c' || precision == 'z'; }
inline bool is_single() { return precision == 's' || precision == 'c'; }

// Gives "dsysv" for "sysv|hesv" and 'd', or nothing if that side of the bar is empty.
std::string in_precision(const std::string& name, char letter);

struct Missing {
    std::string routine;
};
// Throws Missing if no loaded library has the symbol.
void* symbol(const std::string& name);

template <class Single, class Double>
struct Routine {
    const char* name;
    template <class... Arguments>
    int operator()(Arguments&&... arguments) const {
        void* address = symbol("magma_" + in_precision(name, precision));
        return is_single() ? reinterpret_cast<Single*>(address)(arguments...)
                           : reinterpret_cast<Double*>(address)(arguments...);
    }
};

template <class Real, class Complex>
struct AnyRoutine {
    const char* name;
    template <class... Arguments>
    int operator()(Arguments&&... arguments) const {
        return is_complex() ? Complex{name}(arguments...) : Real{name}(arguments...);
    }
};

#define REAL_TYPE(name) Routine<decltype(magma_s##name), decltype(magma_d##name)>
#define COMPLEX_TYPE(name) Routine<decltype(magma_c##name), decltype(magma_z##name)>
#define REAL(name) (REAL_TYPE(name){#name})
#define COMPLEX(name) (COMPLEX_TYPE(name){#name})
#define EITHER(real, complex) (AnyRoutine<REAL_TYPE(real), COMPLEX_TYPE(complex)>{#real "|" #complex})
#define MAGMA(name) EITHER(name, name)
#define EXACTLY(name) (reinterpret_cast<decltype(&magma_##name)>(symbol("magma_" #name)))

// MAGMA's block size or crossover: TUNED(getrf_nb, m, n) calls magma_get_?getrf_nb.
int tuned(const char* name, int m = 0, int n = 0);
#define TUNED(name, ...) tuned(#name, __VA_ARGS__)

// An argument of a Fortran routine. An array on the device is copied to the host for the call, and back afterwards.
class Fortran {
   public:
    Fortran(int value) : integer(value), address(&integer) {}
    Fortran(char letter) : letters{letter}, address(letters) {}
    Fortran(const void* pointer) : address(pointer) {}
    Fortran(Array& whole) : Fortran(whole[0]) {}
    Fortran(Array::Slice slice) : array(slice.array), address(array->fetch(slice.member)) {}
    Fortran(const Fortran&) = delete;
    ~Fortran() {
        if (array) array->send();
    }

   private:
    int integer = 0;
    char letters[2] = {};
    Array* array = nullptr;

   public:
    const void* address;
};

// Calls the routine of this full name with `info` as its last argument, and returns that.
int fortran(const std::string& name, std::initializer_list<Fortran> arguments);
// The same in the precision of the case.
inline int lapack(const char* name, std::initializer_list<Fortran> arguments) {
    return fortran(in_precision(name, precision), arguments);
}
