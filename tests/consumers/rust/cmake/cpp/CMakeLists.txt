cmake_minimum_required(VERSION 3.18)
project(describe CXX)

find_package(MAGMA 2.9 CONFIG REQUIRED)
add_library(describe STATIC describe.cpp)
target_link_libraries(describe PRIVATE MAGMA::magma)
install(TARGETS describe DESTINATION lib)
