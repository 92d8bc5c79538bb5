# Gives MAGMA::magma and, where the package has it, MAGMA::sparse.
# MAGMA_USE_STATIC_LIBS picks the archives from a package that has both kinds of library.
set(MAGMA_BACKEND "@BACKEND@")
set(MAGMA_ARCHITECTURES "@ARCHS@")
set(MAGMA_TOOLKIT_VERSION "@TOOLKIT_VERSION@")
set(MAGMA_INTEGER_BITS "@INTEGER_BITS@")

function(_magma_import)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  if(NOT MAGMA_BACKEND STREQUAL "hip")
    set(header cublas_v2.h)
    set(toolkit_variable CUDAToolkit_ROOT)
    set(roots ${CUDAToolkit_ROOT} $ENV{CUDAToolkit_ROOT} $ENV{CUDA_HOME} $ENV{CUDA_PATH})
    foreach(folder IN LISTS CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES)
      list(APPEND roots "${folder}/..")
    endforeach()
  else()
    set(header hipblas/hipblas.h)
    set(toolkit_variable ROCM_PATH)
    set(roots ${ROCM_PATH} $ENV{ROCM_PATH})
  endif()
  list(APPEND roots "@TOOLKIT@")

  find_path(MAGMA_TOOLKIT_INCLUDE_DIR ${header} HINTS ${roots} PATH_SUFFIXES include targets/x86_64-linux/include)
  if(NOT MAGMA_TOOLKIT_INCLUDE_DIR)
    set(_magma_problem "${header} was not found; set ${toolkit_variable}" PARENT_SCOPE)
    return()
  endif()

  set(libraries "")
  foreach(name @SEARCHED_LIBRARIES@)
    find_library(MAGMA_${name}_LIBRARY ${name}
      HINTS "${MAGMA_TOOLKIT_INCLUDE_DIR}/.." $ENV{MKLROOT} PATH_SUFFIXES lib64 lib lib/intel64)
    if(NOT MAGMA_${name}_LIBRARY)
      set(_magma_problem "lib${name} was not found; add its prefix to CMAKE_PREFIX_PATH" PARENT_SCOPE)
      return()
    endif()
    list(APPEND libraries "${MAGMA_${name}_LIBRARY}")
  endforeach()
  list(APPEND libraries @COMPILER_LIBRARIES@)

  if(EXISTS "${prefix}/lib/libmagma.so" AND NOT (MAGMA_USE_STATIC_LIBS AND EXISTS "${prefix}/lib/libmagma.a"))
    set(kind SHARED)
    set(extension so)
  else()
    set(kind STATIC)
    set(extension a)
  endif()
  add_library(MAGMA::magma ${kind} IMPORTED)
  set_target_properties(MAGMA::magma PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/libmagma.${extension}"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include;${MAGMA_TOOLKIT_INCLUDE_DIR}"
    INTERFACE_COMPILE_DEFINITIONS "@DEFINITIONS@"
    INTERFACE_LINK_LIBRARIES "${libraries}")
  if(EXISTS "${prefix}/lib/libmagma_sparse.${extension}")
    add_library(MAGMA::sparse ${kind} IMPORTED)
    set_target_properties(MAGMA::sparse PROPERTIES
      IMPORTED_LOCATION "${prefix}/lib/libmagma_sparse.${extension}"
      INTERFACE_LINK_LIBRARIES MAGMA::magma)
  endif()
endfunction()

unset(_magma_problem)
if(NOT TARGET MAGMA::magma)
  _magma_import()
endif()
if(_magma_problem)
  set(MAGMA_FOUND FALSE)
  set(MAGMA_NOT_FOUND_MESSAGE "${_magma_problem}")
endif()
