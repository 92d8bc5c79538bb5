cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

find_package(MAGMA 2.9 CONFIG REQUIRED)
add_executable(version version.cpp)
target_link_libraries(version MAGMA::magma)

# As PyTorch does: a static MAGMA goes into a shared library.
add_library(plugin SHARED version.cpp)
target_link_libraries(plugin MAGMA::magma)
