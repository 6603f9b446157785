# The manual's lines for a recorded file, with CMake.
cmake_minimum_required(VERSION 3.13)
project(recording C)

find_package(Ferry REQUIRED COMPONENTS offload)
add_executable(app app.c)
target_sources(app PRIVATE kernels.c)
set_source_files_properties(kernels.c PROPERTIES COMPILE_OPTIONS "-O2;-Wno-pass-failed")
target_link_libraries(app Ferry::offload)
