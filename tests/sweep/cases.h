// What a case is, and how a family of drivers declares its cases. main.cpp says how to run them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

enum class Input { Ordinary, Singular, Zero, Diagonal, RankOne, IllConditioned, Tiny, Huge, NotANumber };
const char* name_of(Input input);

// A matrix of m rows and n columns. The family gives k its meaning, which is mostly the number of right-hand sides.
struct Shape {
    int m, n, k = 0, kl = 0, ku = 0;
    bool costly = false;  // A costly shape gets one choice of options, with an ordinary and a singular matrix.
};
using Shapes = std::vector<Shape>;
Shapes operator+(Shapes first, const Shapes& second);
Shapes costly(Shapes shapes);
// For each size s in `switches`, the orders s and s + 1.
Shapes squares_around(const std::vector<int>& switches, int k = 0);
// The same, and a tall and a wide matrix whose shorter side is s + 1.
Shapes shapes_around(const std::vector<int>& switches);

// An option's name, and one letter for each of its values. The letters are LAPACK's wherever it has the option.
using Options = std::map<std::string, std::string>;

enum Trait : unsigned {
    Host = 0,
    Device = 1,
    Batched = 2 | Device,
    VariableSizes = 4 | Batched,
    NeverSingular = 8,     // It is given no singular matrix, for example because it only solves with factors.
    HidesZeroPivots = 16,  // It transforms the matrix first, so rounding decides whether a pivot is exactly zero.
    Tight = 32,            // The leading dimensions have no padding.
    WellConditioned = 64,  // Its result is compared with LAPACK's directly, which needs a well-conditioned matrix.
    AnyRank = 128,         // Its `info` does not depend on the rank, so it is also given a matrix of rank one.
    OwnPivotOrder = 256,   // It pivots by another rule than LAPACK, so it meets a zero pivot at another index.
    Far = 512,             // The columns are so far apart that their offsets do not fit in 32 bits.
    MayRefuseFar = 1024,   // docs/magma-faults.md lists it among the routines that cannot take such a matrix.
    CopiesFar = 2048,      // It allocates a copy with the same leading dimension, and may report that none fits.
    NeverFar = 4096,       // It takes the distance between matrices as an integer, which cannot hold a far one.
};

// One matrix of a batch, or the only matrix of a call.
struct Member {
    int m, n;
    Input input;
    uint64_t seed;
};

struct Case {
    std::string name;
    Shape shape;
    Options options;  // one letter each
    unsigned traits;
    std::vector<Member> members;

    bool has(Trait trait) const { return (traits & trait) == trait; }
    char option(const char* key, char otherwise = 0) const;
};

struct Problem;

struct Driver {
    // Without the precision's letter, as in "gesv". "sysv|hesv" gives the real and the complex name, and either may be
    // empty. A name that starts with "=" is whole, as in "=dsgesv_gpu", and its first letter is the precision.
    std::string name;
    unsigned traits;
    std::function<Shapes()> shapes;
    Options options = {};
    // Whether MAGMA documents that it does not implement this case. It must then return an error or the right answer.
    bool (*may_refuse)(const Case&) = nullptr;

    std::function<std::unique_ptr<Problem>(const Case&)> set_up = {};
    std::function<int(Problem&)> call = {};

    // The routine's name without "magma_", or nothing if it does not exist in that precision.
    std::string routine(char precision) const;
};

std::vector<Driver>& drivers();
std::vector<Case> cases_of(const Driver& driver, uint64_t seed);

template <class P>
void add(Driver driver, int (*call)(P&)) {
    driver.set_up = [](const Case& c) { return std::unique_ptr<Problem>(new P(c)); };
    driver.call = [call](Problem& problem) { return call(static_cast<P&>(problem)); };
    drivers().push_back(driver);
}

// Runs a family's calls of `add` before main.
struct Family {
    explicit Family(void (*declare)()) { declare(); }
};
