# How a CMake project uses Ferry.
cmake_minimum_required(VERSION 3.13)
project(consumers C CXX)

option(OWN_REGION "Build target regions of our own")
option(WITH_FORTRAN "Build the Fortran program")

add_executable(c consumer.c)
add_executable(cxx consumer.cpp)

if(OWN_REGION)
  find_package(Ferry 0.1 REQUIRED COMPONENTS offload)
  add_compile_definitions(OWN_REGION)
  target_link_libraries(c Ferry::offload)
  target_link_libraries(cxx Ferry::offload)
else()
  find_package(Ferry 0.1 REQUIRED)
  find_package(OpenMP REQUIRED)
  target_link_libraries(c Ferry::ferry OpenMP::OpenMP_C)
  target_link_libraries(cxx Ferry::ferry OpenMP::OpenMP_CXX)
endif()

if(WITH_FORTRAN)
  enable_language(Fortran)
  find_package(Ferry REQUIRED COMPONENTS fortran)
  add_executable(fortran ../fortran/consumer.f90)
  target_link_libraries(fortran Ferry::fortran)
endif()
