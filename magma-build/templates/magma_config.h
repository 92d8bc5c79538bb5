/* How this MAGMA was built. Written by magma-build. */
#ifndef MAGMA_CONFIG_H
#define MAGMA_CONFIG_H

@DEFINITIONS@
#endif
