# For find_package(magma), in any letter case.
include("${CMAKE_CURRENT_LIST_DIR}/MAGMAConfig.cmake")
