include("${CMAKE_CURRENT_LIST_DIR}/MAGMAConfigVersion.cmake")
