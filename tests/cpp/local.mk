AM_CXXFLAGS = -std=c++17 -pthread $(WARNING_CFLAGS) $(DWARF_CFLAGS) $(OPENMP_CFLAGS)
TARGET_CXXFLAGS = $(AM_CXXFLAGS) $(OFFLOAD_CFLAGS)
override CXXFLAGS := $(call without_fast_math,$(CXXFLAGS)) $(gpu_optimisation)

cpp_scripts = tests/cpp/header.test tests/cpp/sanitize.test
EXTRA_DIST += $(cpp_scripts) tests/cpp/refused.cpp tests/cpp/planted.cpp

if HAVE_CXX
check_PROGRAMS += tests/cpp/test_arrays tests/cpp/test_streams
TESTS += tests/cpp/test_arrays tests/cpp/test_streams tests/cpp/header.test
tests_cpp_test_arrays_SOURCES = tests/cpp/test_arrays.cpp tests/cpp/checks.hpp
tests_cpp_test_arrays_LDADD = $(TEST_LIBS)
tests_cpp_test_streams_SOURCES = tests/cpp/test_streams.cpp tests/cpp/checks.hpp
tests_cpp_test_streams_CXXFLAGS = $(TARGET_CXXFLAGS)
tests_cpp_test_streams_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_cpp_test_streams_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/cpp/test_libraries
TESTS += tests/cpp/test_libraries
tests_cpp_test_libraries_SOURCES = tests/cpp/test_libraries.cpp tests/cpp/checks.hpp
tests_cpp_test_libraries_LDADD = $(TEST_LIBS)

noinst_PROGRAMS += examples/heat
TESTS += examples/heat
examples_heat_SOURCES = examples/heat.cpp
examples_heat_CXXFLAGS = $(TARGET_CXXFLAGS)
examples_heat_LDFLAGS = $(TARGET_LINK_FLAGS)

if FERRY_SANITIZE
TESTS += tests/cpp/sanitize.test
tests/cpp/sanitize.log: examples/heat$(EXEEXT)
endif
endif
