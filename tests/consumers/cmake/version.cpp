#include <magma_v2.h>

#include <iostream>

// Never called; it makes the linker bring in a kernel.
void copy(magma_queue_t queue) { magmablas_dlacpy(MagmaFull, 0, 0, nullptr, 1, nullptr, 1, queue); }

int main()
{
    magma_int_t major, minor, micro;
    magma_version(&major, &minor, &micro);
    std::cout << "MAGMA " << major << '.' << minor << '.' << micro << '\n';
}
