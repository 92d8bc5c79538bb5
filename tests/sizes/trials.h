// Checks a routine at a large size against the same routine at a small one, so no case needs a reference of its own.
//
// A case calls one routine on operands that it asks `Call` for. Each trial runs it twice:
// - `far` runs it on compact matrices, and then on the same values with columns 2^30 elements apart.
// - `closer` does the same with 2^23 elements, for routines that refuse the larger distance or change their method.
// - `rows`, `columns`, `depth` and `batch` make one size long. They run it with 26 in that place, and then with the
//   long size. The long operands repeat the short ones, and so must the results.
// - `padded` is for routines that sum or search along the long size. Its operands are zero but for their two ends.
#pragma once
#include <magma_v2.h>

#include <initializer_list>
#include <vector>

#include "sparse.h"

constexpr int millions = 2200000;  // More than 65,535 blocks of 32.
constexpr int thousands = 70000;   // For the kernels that spend a whole block on each column.

struct Trial {
    const char* name;
    int m, n, k, count;
    bool is_far = false, is_padded = false;
    // A long trial runs one combination of the options: it takes this entry of every list.
    int option = 0;
    int spacing = far_apart;
};

inline Trial far(int m, int n, int k = 1) { return {"far", m, n, k, 2, true}; }
inline Trial far_batch(int m, int n, int k = 1) { return {"far", m, n, k, 6, true}; }
inline Trial rows(int n = 2, int size = millions) { return {"rows", size, n, 2, 1}; }
inline Trial columns(int m = 2, int size = millions) { return {"columns", m, size, 2, 1}; }
inline Trial depth() { return {"depth", 2, 2, millions, 1, false, true}; }
inline Trial batch(int m = 3, int n = 2, int count = thousands) { return {"batch", m, n, 2, count}; }
inline Trial padded(Trial trial) { return trial.is_padded = true, trial; }
inline Trial second(Trial trial) { return trial.option = 1, trial; }
inline Trial closer(Trial trial) { return trial.name = "closer", trial.spacing = (1 << 23) + 32, trial; }
inline Trial twice(Trial trial) { return trial.count = 2, trial; }

enum Fill { general, dominant, positive, swaps, zeros };
enum Layout { spaced, strided, compact };

// In a batched case, it holds one matrix for each member of the batch.
template <class T>
struct Operand {
    T* at;
    int ld, stride;
    T** array;
    int* lds;
};

// An operand as the arguments of a plain, a batched, a variable-size and a strided routine.
#define P(A) A.at, A.ld
#define B(A) A.array, A.ld
#define V(A) A.array, A.lds
#define S(A) A.at, A.ld, A.stride

enum class Type { half, single, real, complex, integer };
inline Type type_of(magmaHalf*) { return Type::half; }
inline Type type_of(float*) { return Type::single; }
inline Type type_of(double*) { return Type::real; }
inline Type type_of(magmaDoubleComplex*) { return Type::complex; }
inline Type type_of(int*) { return Type::integer; }

struct Stored {
    Type type;
    size_t element_bytes;
    int rows, cols;
    Fill fill;
    Layout layout;
    bool is_on_host;
    char* at = nullptr;
    size_t ld = 0, stride = 0, bytes = 0;
};

class Call : public Trial {
   public:
    magma_queue_t queue;

    template <class T = double>
    Operand<T> matrix(int rows, int cols, Fill fill = general, Layout layout = spaced, bool is_on_host = false) {
        const Stored& made = store({type_of((T*)nullptr), sizeof(T), rows, cols, fill, layout, is_on_host});
        std::vector<T*> pointers;
        for (int member = 0; member < count; member++) pointers.push_back((T*)made.at + member * made.stride);
        return {(T*)made.at, int(made.ld), int(made.stride), upload(pointers), same(made.ld)};
    }

    // Its `ld` is its stride.
    template <class T = double>
    Operand<T> vector(int length, Fill fill = general, Layout layout = spaced) {
        return matrix<T>(1, length, fill, layout);
    }

    // These two always have adjacent elements.
    template <class T = double>
    Operand<T> list(int length, Fill fill = general) {
        return matrix<T>(length, 1, fill, compact);
    }

    template <class T = double>
    T* host_list(int length, Fill fill = general) {
        return matrix<T>(length, 1, fill, compact, true).at;
    }

    template <class T = double>
    Operand<T> host_matrix(int rows, int cols, Fill fill = general) {
        return matrix<T>(rows, cols, fill, spaced, true);
    }

    // Workspaces, which are not compared.
    template <class T = double>
    T* work(size_t length) {
        return (T*)scratch(length * sizeof(T));
    }

    template <class T = double>
    T* host_work(size_t length) {
        return (T*)host_scratch(length * sizeof(T));
    }

    template <class T>
    T* upload(const std::vector<T>& values) {
        T* device = work<T>(values.size());
        magma_setvector(values.size(), sizeof(T), values.data(), 1, device, 1, queue);
        return device;
    }

    // The sizes for a variable-size routine. Some members of the batch get one less.
    int* varied(int size);
    int* same(int size) { return upload(std::vector<int>(count + 1, size)); }

    // A `far` trial runs the case once for each combination of what it chooses.
    template <class T>
    T choose(std::initializer_list<T> options) {
        return options.begin()[next_choice(options.size())];
    }

    magma_uplo_t uplo() { return choose({MagmaLower, MagmaUpper}); }
    magma_uplo_t part() { return choose({MagmaFull, MagmaUpper, MagmaLower}); }
    magma_trans_t trans() { return choose({MagmaNoTrans, MagmaTrans}); }
    // A long trial takes the side on which the square matrix is small.
    magma_side_t side();

    void ok(int status);
    void result(double value) { results.push_back(value); }
    // Where the long run has this row or column, the short run has the one that is returned, or none for -1.
    int short_index(int index, int size) const;

   private:
    friend struct Runner;
    std::vector<Stored> operands;
    std::vector<void*> device_scratch;
    std::vector<std::pair<void*, size_t>> mappings;
    std::vector<double> results;
    std::vector<std::pair<size_t, size_t>>* choices;
    size_t chosen = 0;
    bool is_spaced = false;

    const Stored& store(Stored operand);
    void* scratch(size_t bytes);
    void* host_scratch(size_t bytes);
    size_t next_choice(size_t options);
};

struct Case {
    Case(const char* routine, std::vector<Trial> trials,
         void (*body)(Call&, int m, int n, int k, int count, magma_queue_t));
};

#define CASE(routine, ...)                                                           \
    static void case_##routine(Call&, int, int, int, int, magma_queue_t);            \
    static const Case registered_##routine(#routine, {__VA_ARGS__}, case_##routine); \
    static void case_##routine(Call& c, int m, int n, int k, int count, magma_queue_t q)
