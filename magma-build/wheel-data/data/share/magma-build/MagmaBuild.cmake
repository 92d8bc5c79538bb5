# Builds the part of MAGMA that a project needs with magma-build, and gives the target MAGMA::magma.
#
#   include(MagmaBuild.cmake)
#   magma_build(ARCH native ROUTINES_FROM src/)
#   target_link_libraries(app MAGMA::magma)
#
# magma_build(
#   [ARCH arch...]           The default is CMAKE_CUDA_ARCHITECTURES, or else CMAKE_HIP_ARCHITECTURES.
#   [ROUTINES name...]       With neither this nor ROUTINES_FROM, the whole library is built.
#   [ROUTINES_FROM path...]  Source files or folders, whose calls of MAGMA are added to the routines.
#   [SOURCE source]          MAGMA's source: a folder, an archive, or git+URL#REF.
#   [PATCH file...]
#   [SHARED] [STATIC]        The default is static for CUDA and shared for ROCm.
#   [OPTIONS flag...])       Any other flags of `magma-build build`.
#
# Relative paths start from the current source folder. MAGMA_BUILD_PROGRAM names the program, if it is not on the PATH.
# `magma-build generate cmake` prints this file.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "MagmaBuild.cmake needs CMake 3.19 or later.")
endif()
cmake_policy(VERSION 3.19...4.1)

# The project's own architectures, as magma-build spells them.
function(_magma_build_default_archs result)
  set(cuda ${CMAKE_CUDA_ARCHITECTURES})
  if(cuda STREQUAL "all")
    set(cuda ${CMAKE_CUDA_ARCHITECTURES_ALL})
  elseif(cuda STREQUAL "all-major")
    set(cuda ${CMAKE_CUDA_ARCHITECTURES_ALL_MAJOR})
  endif()
  # To CMake a plain number means machine code and PTX.
  list(TRANSFORM cuda REPLACE "^([0-9]+[af]?)$" "\\1-real,\\1-virtual")
  if(cuda AND (CMAKE_CUDA_COMPILER_LOADED OR NOT CMAKE_HIP_ARCHITECTURES))
    set(${result} "${cuda}" PARENT_SCOPE)
  elseif(CMAKE_HIP_ARCHITECTURES)
    set(${result} "${CMAKE_HIP_ARCHITECTURES}" PARENT_SCOPE)
  else()
    message(FATAL_ERROR "magma_build() needs an architecture. Give it ARCH, such as `ARCH native` or `ARCH sm_90`, "
      "or set CMAKE_CUDA_ARCHITECTURES or CMAKE_HIP_ARCHITECTURES.")
  endif()
endfunction()

# The variables that make magma-build use the project's toolkit and compilers. They take the place of the shell's.
function(_magma_build_environment result)
  set(variables "")
  set(cuda "${CUDAToolkit_ROOT}")
  if(CMAKE_CUDA_COMPILER_TOOLKIT_ROOT)
    set(cuda "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  elseif(CUDAToolkit_BIN_DIR)
    get_filename_component(cuda "${CUDAToolkit_BIN_DIR}" DIRECTORY)
  elseif(NOT cuda)
    set(cuda "$ENV{CUDAToolkit_ROOT}")
  endif()
  if(cuda)
    # For conda's CUDA, CMake names a folder that has only a part of the compiler.
    string(REGEX REPLACE "/targets/[^/]+/?$" "" cuda "${cuda}")
    list(APPEND variables --unset=CUDA_PATH --unset=DESIRED_CUDA "CUDA_HOME=${cuda}")
  endif()
  set(rocm "${ROCM_PATH}")
  if(CMAKE_HIP_COMPILER_ROCM_ROOT)
    set(rocm "${CMAKE_HIP_COMPILER_ROCM_ROOT}")
  endif()
  if(rocm)
    list(APPEND variables --unset=DESIRED_ROCM "ROCM_PATH=${rocm}")
  endif()
  # For other compilers, magma-build looks for a g++ by itself.
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND variables "CXX=${CMAKE_CUDA_HOST_COMPILER}")
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND variables "CXX=${CMAKE_CXX_COMPILER}")
  endif()
  if(CMAKE_Fortran_COMPILER_LOADED)
    list(APPEND variables "FC=${CMAKE_Fortran_COMPILER}")
  endif()
  set(${result} "${variables}" PARENT_SCOPE)
endfunction()

function(magma_build)
  cmake_parse_arguments(PARSE_ARGV 0 given "SHARED;STATIC" "SOURCE" "ARCH;ROUTINES;ROUTINES_FROM;PATCH;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "magma_build() does not take `${given_UNPARSED_ARGUMENTS}`. "
      "Its keywords are ARCH, ROUTINES, ROUTINES_FROM, SOURCE, PATCH, SHARED, STATIC and OPTIONS.")
  endif()
  foreach(keyword IN LISTS given_KEYWORDS_MISSING_VALUES)
    if(keyword MATCHES "^ROUTINES" AND NOT given_ROUTINES AND NOT given_ROUTINES_FROM)
      message(FATAL_ERROR "magma_build() got nothing after ${keyword}. For the whole library, write `ROUTINES all`.")
    endif()
  endforeach()
  if(TARGET MAGMA::magma)
    message(FATAL_ERROR "The target MAGMA::magma exists already. Call magma_build() once, with all the routines.")
  endif()
  # The wheel puts this file in share/magma-build, beside the program's bin.
  find_program(MAGMA_BUILD_PROGRAM magma-build HINTS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../bin")
  if(NOT MAGMA_BUILD_PROGRAM)
    message(FATAL_ERROR "The program magma-build was not found. Install it, or set MAGMA_BUILD_PROGRAM to its path.")
  endif()
  if(NOT given_ARCH)
    _magma_build_default_archs(given_ARCH)
  endif()

  # The name stays the same whatever the routines are, so that the project's compile commands do too.
  set(out "${CMAKE_CURRENT_BINARY_DIR}/magma-build")
  set(flags --json --format=dir --force "--out=${out}" "--name=magma-{backend}")
  foreach(keyword ARCH ROUTINES ROUTINES_FROM SOURCE PATCH)
    string(TOLOWER "--${keyword}" flag)
    string(REPLACE "_" "-" flag "${flag}")
    foreach(value IN LISTS given_${keyword})
      list(APPEND flags "${flag}=${value}")
    endforeach()
  endforeach()
  foreach(keyword SHARED STATIC)
    if(given_${keyword})
      string(TOLOWER "--${keyword}" flag)
      list(APPEND flags ${flag})
    endif()
  endforeach()
  # A magma-build.toml among the project's sources would make other targets.
  if(NOT given_OPTIONS MATCHES "(^|;)--config")
    list(APPEND flags --config=/dev/null)
  endif()

  _magma_build_environment(variables)
  message(STATUS "Building MAGMA with magma-build")
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env ${variables} "${MAGMA_BUILD_PROGRAM}" build ${flags} ${given_OPTIONS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE log ECHO_ERROR_VARIABLE)
  if(NOT status EQUAL 0)
    if("\n${log}" MATCHES "\n(error: .*)")
      set(log "${CMAKE_MATCH_1}")
    endif()
    # CMake leaves indented lines as they are.
    string(STRIP "${log}" log)
    string(REPLACE "\n" "\n " log "${log}")
    message(FATAL_ERROR "magma-build failed:\n ${log}")
  endif()
  string(JSON count LENGTH "${report}")
  if(NOT count EQUAL 1)
    message(FATAL_ERROR "magma_build() made ${count} packages, and a project can link only one. "
      "Give ARCH the GPUs of one vendor.")
  endif()
  string(JSON prefix GET "${report}" 0 path)
  string(JSON toolkit GET "${report}" 0 toolkit)

  # CMake runs again when a patch changes, or a file that calls MAGMA.
  string(JSON count LENGTH "${report}" 0 inputs)
  string(JSON inputs GET "${report}" 0 inputs)
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON input GET "${inputs}" ${count})
    if(IS_DIRECTORY "${input}")
      file(GLOB_RECURSE input "${input}/*.cpp" "${input}/*.cu" "${input}/*.cuh" "${input}/*.h" "${input}/*.src")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${input})
  endwhile()

  # What the package's own search found last time holds only for the same toolkit.
  if(NOT toolkit STREQUAL _MAGMA_BUILD_TOOLKIT)
    get_cmake_property(cached CACHE_VARIABLES)
    list(FILTER cached INCLUDE REGEX "^MAGMA_(.*_LIBRARY|TOOLKIT_INCLUDE_DIR|MATH_INCLUDE_DIR)$")
    foreach(name IN LISTS cached)
      unset(${name} CACHE)
    endforeach()
    set(_MAGMA_BUILD_TOOLKIT "${toolkit}" CACHE INTERNAL "")
  endif()
  if(toolkit)
    set(CUDAToolkit_ROOT "${toolkit}")
    set(ROCM_PATH "${toolkit}")
  endif()
  set(MAGMA_DIR "${prefix}/lib/cmake/MAGMA")
  find_package(MAGMA CONFIG REQUIRED NO_DEFAULT_PATH PATHS "${MAGMA_DIR}")
  foreach(target MAGMA::magma MAGMA::sparse magma::magma magma::magma_sparse)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
    endif()
  endforeach()
  set(MAGMA_PREFIX "${prefix}" PARENT_SCOPE)
endfunction()
