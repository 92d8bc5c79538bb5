# The graph of compile steps that are not in the cache.
#
# No language is enabled: CMake's own rules would put absolute paths on the command lines and
# make one step of a whole kernel file, and both stand in the way of reuse.
cmake_minimum_required(VERSION 3.18...4.1)
project(magma NONE)
set(CMAKE_SUPPRESS_REGENERATION ON)

# Step `id` runs steps/<id>.sh, once the files that other steps make for it are there.
macro(magma_step id)
  cmake_parse_arguments(step "" "" "OUTPUTS;INPUTS" ${ARGN})
  add_custom_command(
    OUTPUT steps/${id}.times ${step_OUTPUTS}
    COMMAND sh cmake/run-step.sh ${id}
    DEPENDS ${step_INPUTS}
    VERBATIM)
  list(APPEND outputs steps/${id}.times)
endmacro()

# Ids go from the longest step to the shortest. CMake sorts the steps by their first output, and
# Ninja breaks ties in that order.
include("${CMAKE_BINARY_DIR}/steps/all.cmake")
add_custom_target(magma ALL DEPENDS ${outputs})
