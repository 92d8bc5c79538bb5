// This folder stands in for the toolkit's largest headers in kernel files that use nothing from
// them. It declares only what MAGMA's own headers mention.
#pragma once
#define CUDA_VERSION @VERSION@
