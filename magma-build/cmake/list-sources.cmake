# Writes the C++, CUDA and HIP files of MAGMA's generated source list LIST to OUTPUT,
# each after the name of its library. The Fortran modules are not built.
cmake_minimum_required(VERSION 3.18...4.1)
include("${LIST}")

set(lines "")
foreach(library libmagma libsparse)
  list(FILTER ${library}_all INCLUDE REGEX "\\.(cpp|cu)$")
  foreach(source IN LISTS ${library}_all)
    string(APPEND lines "${library} ${source}\n")
  endforeach()
endforeach()
file(WRITE "${OUTPUT}" "${lines}")
