// The memory that a routine is given, in its own precision, on the host or on the device.
#pragma once

#include <deque>

#include "matrices.h"

enum class Element { Scalar, Real, Integer };

// One matrix, or a batch of them at a fixed stride. Everything that no input fills holds a marker: the padding rows,
// the other triangle, outputs, workspaces, and a guard on each side of a host array. The marker is NaN in half of the
// cases, which shows a stray read, and a large number in the others, which shows a stray update.
//
// The columns of a far array span 2^33 elements, of which only the pages with its rows are ever touched. The members of
// its batch lie under each other.
class Array {
   public:
    struct Slice {
        Array* array;
        int member;
    };
    // Converts to whichever pointer type the routine declares.
    struct Pointer {
        void* address;
        template <class T>
        operator T*() const {
            return static_cast<T*>(address);
        }
    };

    Array(const char* label, Element element, bool on_device, int m, int n, int padding, int count, bool nan_marker,
          bool far = false);
    Array(const Array&) = delete;
    ~Array();

    const int m, n;
    const int height;  // the rows and their padding, which is also `ld` unless the array is far
    const int ld, stride;

    // With `uplo` L or U, only that triangle is written.
    void set(const Matrix& values, int member = 0, char uplo = 0);
    Matrix get(int member = 0);
    int integer(int i, int member = 0);

    template <class T>
    operator T*() {
        return static_cast<T*>(device ? device : host());
    }
    Slice operator[](int member) { return {this, member}; }
    // The device's array of pointers to the members.
    Pointer pointers();

    // For LAPACK: the member's address in an up-to-date copy on the host, and the way back.
    void* fetch(int member);
    void send();

    // Throws Failure if a marker has changed outside the first `rows` rows and `columns` columns, or outside `uplo`.
    void check_outside(int member, int rows, int columns, char uplo = 0);
    // The same for every member's padding rows, and for the guards.
    void check_margins();

   private:
    char* host() { return memory + guard * size; }
    char* at(int member, int i, int j) { return host() + (size_t(member) * stride + size_t(j) * ld + i) * size; }
    void store(char* place, Number value) const;
    void mark(char* place, size_t length) const;
    // Visits the offset in bytes, and the length in elements, of each contiguous piece that is in use.
    void each_piece(const std::function<void(size_t offset, int length)>& visit) const;

    const char* label;
    const char type;  // s, d, c, z, or i for integers
    const int count, size, guard;
    const size_t span;  // the elements between the guards
    char marker[16];
    char* const memory;
    void *device = nullptr, *device_pointers = nullptr;
};

struct Failure {
    std::string reason;
};
