# One Makefile for the whole tree. Each folder lists its files in its own local.mk:
#
#   libferry_la_SOURCES += lib/x/y.c    host code and internal headers
#   device_sources += lib/x/y.c         code with `target` constructs, in every build
#   gpu_kernel_sources += lib/x/y.c     GPU shapes, where FERRY_GPU_SHAPE is set
#   cpu_kernel_sources += lib/x/y.c     CPU shapes, compiled once for each vector width
#   pkginclude_HEADERS += include/ferry/y.h
#
# A test, built from tests/x/test_y.c (docs/contributing/testing.md has the rest):
#
#   check_PROGRAMS += tests/x/test_y
#   TESTS += tests/x/test_y
#   tests_x_test_y_LDADD = $(TEST_LIBS)
#   shape_tests += tests/x/test_y       run it again with the GPU shapes, in cpu builds
#   isa_tests += tests/x/test_y         run it again with each narrower vector width
#
# Every program gets host OpenMP and libferry. One that has `target` constructs of its own adds:
#
#   examples_z_CFLAGS = $(TARGET_CFLAGS)
#   examples_z_LDFLAGS = $(TARGET_LINK_FLAGS)

ACLOCAL_AMFLAGS = -I m4

include_flags = -include config.h -I$(srcdir)/include -I$(srcdir)/lib -I$(srcdir)/tests \
                -I$(srcdir)/programs $(CMOCKA_CFLAGS)
runtime_link_flags = $(SANITIZER_LDFLAGS) $(OPENMP_LDFLAGS)

# libtool's own run path is the configured one. These serve a tree that was moved.
if MOVABLE
beside_library = -Wl,-rpath,'$$ORIGIN'
beside_program = -Wl,-rpath,'$$ORIGIN/$(BINDIR_TO_LIBDIR)'
endif

AM_CPPFLAGS = $(include_flags) $(SANITIZER_CPPFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(DWARF_CFLAGS) $(OPENMP_CFLAGS)
# -no-install gives real programs, not libtool's wrapper scripts.
AM_LDFLAGS = -no-install $(runtime_link_flags)
LDADD = $(LIBFERRY) $(gomp_device_library) $(OFFLOAD_LIBS) -lm

TARGET_CFLAGS = $(AM_CFLAGS) $(OFFLOAD_CFLAGS)
TARGET_LINK_FLAGS = $(AM_LDFLAGS) $(OFFLOAD_LTFLAGS) $(kernels_link_flags) $(gpu_optimisation)
TEST_LIBS = tests/support/libsupport.la $(LDADD) $(CMOCKA_LIBS) $(DL_LIBS)

BUILT_SOURCES =
CLEANFILES =
DISTCLEANFILES =
MOSTLYCLEANFILES =
EXTRA_DIST = README.md docs Doxyfile
EXTRA_LTLIBRARIES =
EXTRA_PROGRAMS =
TESTS =
XFAIL_TESTS =
bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
check_SCRIPTS =
dist_check_SCRIPTS =
dist_noinst_SCRIPTS =
include_HEADERS =
nodist_include_HEADERS =
noinst_HEADERS =
noinst_LTLIBRARIES =
noinst_PROGRAMS =
pkginclude_HEADERS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pkg/ferry.pc pkg/ferry-offload.pc
device_sources =
gpu_kernel_sources =
cpu_kernel_sources =
shape_tests =
isa_tests =

# The library. Each set of compiler flags is declared as a convenience library, but only its
# objects are built: libtool would link the archive with --whole-archive, and Clang then pulls all
# of it, host code too, into the image for the CPU device.
library_cflags = $(AM_CFLAGS) -fvisibility=hidden
cpu_kernel_cflags = $(library_cflags) $(BRANCH_CFLAGS)

lib_LTLIBRARIES = $(gomp_device_library) libferry.la
EXTRA_LTLIBRARIES += lib/libdevice.la lib/libbase.la lib/libavx2.la lib/libavx512.la
cpu_kernel_objects = $(lib_libbase_la_OBJECTS) $(lib_libavx2_la_OBJECTS) \
                     $(lib_libavx512_la_OBJECTS)
library_parts = $(lib_libdevice_la_OBJECTS) $(cpu_kernel_objects)

# A release that adds functions raises the first and last numbers, which keeps the soname.
library_version = -version-info 1:0:1

libferry_la_SOURCES =
libferry_la_CFLAGS = $(library_cflags) $(BRANCH_CFLAGS)
libferry_la_LIBADD = $(library_parts) $(gomp_device_library) $(OFFLOAD_LIBS) $(MATHS_LIBS)
libferry_la_LDFLAGS = $(library_version) -no-undefined $(NODELETE_LDFLAGS) $(runtime_link_flags) \
                      $(OFFLOAD_LTFLAGS) $(gpu_optimisation) $(beside_library)
libferry_la_DEPENDENCIES = $(library_parts) lib/ferry.map
EXTRA_DIST += lib/ferry.map
if HAVE_VERSION_SCRIPT
libferry_la_LDFLAGS += -Wl,--version-script=$(srcdir)/lib/ferry.map
else
libferry_la_LDFLAGS += -export-symbols-regex '^ferry_'
endif

lib_libdevice_la_SOURCES = $(device_sources)
lib_libdevice_la_CFLAGS = $(library_cflags) $(OFFLOAD_CFLAGS) $(MATHS_OFFLOAD_CFLAGS) \
                          -include runtime/requires.h -include kernels/device_maths.h \
                          $(LIBRARY_OFFLOAD_CFLAGS)
if FERRY_GPU_SHAPE
lib_libdevice_la_SOURCES += $(gpu_kernel_sources)
endif

lib_libbase_la_SOURCES = $(cpu_kernel_sources)
lib_libbase_la_CFLAGS = $(cpu_kernel_cflags) -DCPU_ISA=base
if FERRY_X86_DISPATCH
lib_libavx2_la_SOURCES = $(cpu_kernel_sources)
lib_libavx2_la_CFLAGS = $(cpu_kernel_cflags) -DCPU_ISA=avx2 $(AVX2_CFLAGS)
lib_libavx512_la_SOURCES = $(cpu_kernel_sources)
lib_libavx512_la_CFLAGS = $(cpu_kernel_cflags) -DCPU_ISA=avx512 $(AVX512_CFLAGS)
endif

# Ferry needs IEEE arithmetic, whatever the flags say. In a link, these options would also make
# the whole process flush to zero.
without_fast_math = $(filter-out -ffast-math -funsafe-math-optimizations -mdaz-ftz,$(1:-Ofast=-O3))
override CFLAGS := $(call without_fast_math,$(CFLAGS)) $(IEEE_CFLAGS)
override FCFLAGS := $(call without_fast_math,$(FCFLAGS))
override LDFLAGS := $(call without_fast_math,$(LDFLAGS))

# formula/scalar_lanes.h says why. It must follow the -fno-fast-math in CFLAGS, which would undo it.
$(library_parts) $(libferry_la_OBJECTS): private override CFLAGS += -ffp-contract=off

# CFLAGS comes last on the command line, so its usual -O2 would undo an -O3 given above.
$(cpu_kernel_objects): override CFLAGS := $(patsubst -O2,-O3,$(CFLAGS))

# Code for a GPU is optimised whatever CFLAGS says. Below -O2, Clang leaves kernels in generic mode
# or crashes, and GCC uses one lane of a warp. This goes for every object that has offload flags.
if FERRY_OFFLOAD
if !FERRY_OFFLOAD_CPU
gpu_optimisation = $(if $(filter -O2 -O3,$(lastword $(filter -O%,$(CFLAGS)))),,-O2)
examples/fortran/saxpy.$(OBJEXT): private override FCFLAGS := $(FCFLAGS) -O2
endif
endif
device_objects = $(lib_libdevice_la_OBJECTS) $(foreach flags,$(filter %_CFLAGS,$(.VARIABLES)), \
    $(if $(findstring TARGET_CFLAGS,$(value $(flags))),$($(flags:_CFLAGS=_OBJECTS))))
$(device_objects) check-kernels: private override CFLAGS := $(CFLAGS) $(gpu_optimisation)
if FERRY_ONE_IMAGE
# With -flto, the host's tables of kernels would be made at the link, in an order of its own. The
# seed tells the objects apart in libferry-kernels.a, and a packager may have given them all one.
$(foreach object,$(lib_libdevice_la_OBJECTS), \
    $(eval $(object): private override CFLAGS += -fno-lto -frandom-seed=$(object)))
endif

cmakedir = $(libdir)/cmake/Ferry
cmake_DATA = pkg/FerryConfig.cmake pkg/FerryConfigVersion.cmake
if HAVE_FORTRAN_OFFLOAD
pkgconfig_DATA += pkg/ferry-fortran-offload.pc
endif
if HAVE_OFFLOAD_LINKER
offload_linkerdir = $(pkglibdir)/offload-link
# One script, under each name that -fuse-ld= has gfortran look for.
offload_linker_SCRIPTS = programs/offload-link/ld programs/offload-link/ld.bfd \
    programs/offload-link/ld.gold programs/offload-link/ld.lld programs/offload-link/ld.mold
offload_linker_DATA = programs/offload-link/anchor.o
CLEANFILES += $(offload_linker_DATA)

# Clang 19 takes device code from a static library only for the targets of the link's plain objects.
# This one is empty, and has them all.
programs/offload-link/anchor.o: Makefile
	$(AM_V_CC)$(CC) $(OPENMP_CFLAGS) $(OFFLOAD_CFLAGS) -O2 -fPIC -c -x c /dev/null -o $@
endif
aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = m4/ferry_offload.m4

# The API reference, in api/html.
.PHONY: api
api:
	FERRY_SOURCE='$(srcdir)' FERRY_VERSION='$(VERSION)' doxygen $(srcdir)/Doxyfile
distclean-local:
	rm -rf api

include include/local.mk
include lib/core/local.mk
include lib/layout/local.mk
include lib/formula/local.mk
include lib/runtime/local.mk
include lib/kernels/local.mk
include lib/kernels/compile/local.mk
include lib/kernels/plain/local.mk
include lib/kernels/cpu/local.mk
include lib/kernels/gpu/local.mk
include lib/stream/local.mk
include lib/memory/local.mk
include lib/transfer/local.mk
include lib/api/local.mk
include lib/managed/local.mk
include lib/fortran/local.mk
include lib/fortran/devxlib/local.mk
include tests/core/local.mk
include tests/layout/local.mk
include tests/runtime/local.mk
include tests/formula/local.mk
include tests/stream/local.mk
include tests/api/local.mk
include tests/kernels/local.mk
include tests/gpu/local.mk
include tests/memory/local.mk
include tests/managed/local.mk
include tests/fortran/local.mk
include tests/cpp/local.mk
include tests/fortran/devxlib/local.mk
include examples/local.mk
include examples/fortran/local.mk
include bench/local.mk
include bench/calls/local.mk
include bench/peers/local.mk
include tools/local.mk
include programs/local.mk
include programs/gomp-device/local.mk
include programs/sanitize/local.mk
include tests/sanitize/local.mk
include tests/support/local.mk
include tests/build/local.mk

# Programs load libferry when they run, so a change in it is no reason to link them all again.
$(bin_PROGRAMS) $(noinst_PROGRAMS) $(check_PROGRAMS) $(EXTRA_PROGRAMS): $(kernels_archive) | libferry.la
