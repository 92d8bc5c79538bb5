# MAGMA's own testers, against a package. Beside this file lie links to the source (`magma`), the package and the
# toolkit's headers, and two lists: `testers.txt` and `libraries.txt`.
cmake_minimum_required(VERSION 3.18...4.1)
project(magma_testers CXX)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  file(TOUCH "${CMAKE_BINARY_DIR}/has-fortran")
endif()

set(CMAKE_CXX_STANDARD 14)
set(CMAKE_SKIP_RPATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY bin)
# The testers spend their time in MAGMA and LAPACK, so they are built for a short build.
add_compile_options(-O1 -w)
# Through the links, the linker cannot find what the toolkit's libraries load from beside them. The loader can.
add_link_options(-Wl,--allow-shlib-undefined)
add_compile_definitions(${DEFINITIONS})
include_directories(package/include magma/testing magma/control toolkit-include toolkit-math-include)
if(INTEGER_BITS EQUAL 64)
  add_compile_options("$<$<COMPILE_LANGUAGE:Fortran>:-fdefault-integer-8>")
endif()

include("magma/${SOURCE_LIST}")
file(STRINGS testers.txt testers)
file(STRINGS libraries.txt libraries)
list(TRANSFORM libraries PREPEND "${CMAKE_SOURCE_DIR}/")

# Hundreds of statically linked testers would take gigabytes.
set(magma "${CMAKE_SOURCE_DIR}/package/lib/${LIBRARY}")
if(LINK_SHARED)
  file(TOUCH "${CMAKE_BINARY_DIR}/empty.cpp")
  add_library(magma_whole SHARED "${CMAKE_BINARY_DIR}/empty.cpp")
  target_link_libraries(magma_whole PRIVATE -Wl,--whole-archive "${magma}" -Wl,--no-whole-archive,--no-as-needed ${libraries})
  set(magma magma_whole)
endif()

# Without Fortran, MAGMA's stand-ins for LAPACK's checks say that they cannot check.
if(CMAKE_Fortran_COMPILER)
  list(FILTER liblapacktest_all INCLUDE REGEX "\\.f$")
else()
  list(FILTER liblapacktest_all INCLUDE REGEX "\\.cpp$")
endif()
set(support ${libtest_all} ${liblapacktest_all})
list(TRANSFORM support PREPEND magma/)
add_library(support STATIC ${support})

# What the testers use around the routine that they test, and a subset may lack. It comes after the package.
list(TRANSFORM UTILITIES PREPEND magma/)
add_library(utilities STATIC ${UTILITIES})

# The testers of printing compare what they print with these.
file(GLOB references magma/testing/*.ref)
file(COPY ${references} DESTINATION bin)

foreach(tester IN LISTS testers)
  add_executable(${tester} magma/testing/${tester}.cpp)
  # MKL's parts call each other without saying so.
  target_link_libraries(${tester} support "${magma}" utilities "${magma}" -Wl,--no-as-needed ${libraries} -pthread)
endforeach()
