cmake_minimum_required(VERSION 3.19)
project(solve C)

set(ARCH native CACHE STRING "The GPUs to build MAGMA for, or cpu for the emulator")

# Make this file with: magma-build generate cmake > MagmaBuild.cmake
include(MagmaBuild.cmake)
magma_build(ARCH ${ARCH} ROUTINES_FROM src/)

add_executable(solve src/solve.c)
target_link_libraries(solve MAGMA::magma)
