# One program for each way in which projects find MAGMA. It enables no C++, so nothing brings libstdc++ by itself.
cmake_minimum_required(VERSION 3.18)
project(finders C)
find_package(PkgConfig REQUIRED)
set(CMAKE_C_FLAGS "-Wall -Werror")

function(program name)
  add_executable(${name} ../c/version.c)
  target_link_libraries(${name} ${ARGN})
endfunction()

find_package(magma 2.9 REQUIRED)
program(by_config magma::magma)

pkg_check_modules(PC REQUIRED IMPORTED_TARGET magma)
program(by_imported_target PkgConfig::PC)

# As SUNDIALS does: the words of the file's own line go to the linker, with no variable expanded.
find_library(library magma REQUIRED)
get_filename_component(folder "${library}" DIRECTORY)
file(STRINGS "${folder}/pkgconfig/magma.pc" line REGEX "Libs:")
string(REPLACE " " ";" words ${line})
list(REMOVE_ITEM words "Libs:" "-lmagma" "-L\${libdir}" "")
program(by_text "${library}" ${words})
target_include_directories(by_text PRIVATE ${PC_INCLUDE_DIRS})

# As DFTB+ does: each library that pkg-config names must be a file that CMake can find.
foreach(name IN LISTS PC_LIBRARIES)
  find_library(file_of_${name} ${name} HINTS ${PC_LIBRARY_DIRS} REQUIRED)
  list(APPEND files "${file_of_${name}}")
endforeach()
program(by_files ${files})
target_include_directories(by_files PRIVATE ${PC_INCLUDE_DIRS})
