// Prints the width of LAPACK's integers: a 32-bit library overwrites only half of each number.
#include <cstdint>
#include <cstdio>

extern "C" void ilaver_(int64_t* major, int64_t* minor, int64_t* patch);

int main()
{
    int64_t major = -1, minor = -1, patch = -1;
    ilaver_(&major, &minor, &patch);
    std::printf("%d\n", major < 0 ? 32 : 64);
}
