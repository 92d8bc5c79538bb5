// The part of CUDA's header of this name that MAGMA uses.
#ifndef MAGMA_EMULATOR_COOPERATIVE_GROUPS_H
#define MAGMA_EMULATOR_COOPERATIVE_GROUPS_H

#include "runtime.h"

namespace cooperative_groups {

struct grid_group {
    void sync() const { emulator::sync_grid(); }
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups

#endif
