memcpy_async_parts = examples/fortran/memcpy_case.fi examples/fortran/memcpy_ranks.fi
EXTRA_DIST += $(memcpy_async_parts)
dist_check_SCRIPTS += examples/fortran/bubble.test

if HAVE_FORTRAN
fortran_examples = examples/fortran/bands examples/fortran/memcpy_async examples/fortran/saxpy
noinst_PROGRAMS += $(fortran_examples) examples/fortran/bubble
# tests/fortran/bands.test runs bands.
TESTS += examples/fortran/memcpy_async examples/fortran/saxpy examples/fortran/bubble.test
examples/fortran/bubble.log: examples/fortran/bubble

examples_fortran_bands_SOURCES = examples/fortran/example_support.f90 examples/fortran/bands.f90
examples_fortran_bands_LDADD = $(FORTRAN_LIBS)
examples_fortran_bubble_SOURCES = examples/fortran/example_support.f90 examples/fortran/bubble.f90
examples_fortran_bubble_LDADD = $(FORTRAN_LIBS)
examples_fortran_memcpy_async_SOURCES = \
    examples/fortran/example_support.f90 examples/fortran/memcpy_async.F90
examples_fortran_memcpy_async_LDADD = $(FORTRAN_LIBS)
examples_fortran_saxpy_SOURCES = examples/fortran/example_support.f90 examples/fortran/saxpy.F90
examples_fortran_saxpy_LDADD = $(saxpy_loop_library) $(FORTRAN_LIBS) $(gomp_device_library)
examples_fortran_saxpy_LDFLAGS = $(AM_LDFLAGS) $(own_loop_link_flags)
if HAVE_FORTRAN_OFFLOAD
examples/fortran/saxpy.$(OBJEXT): private AM_CPPFLAGS = $(own_loop_flags)
else
examples/fortran/saxpy.$(OBJEXT): private AM_CPPFLAGS = -DLOOP_IN_C
# A shared library, whose device code the C compiler finishes.
saxpy_loop_library = examples/fortran/libsaxpy_loop.la
noinst_LTLIBRARIES += $(saxpy_loop_library)
examples_fortran_libsaxpy_loop_la_SOURCES = examples/fortran/saxpy_loop.c
examples_fortran_libsaxpy_loop_la_CFLAGS = $(TARGET_CFLAGS)
examples_fortran_libsaxpy_loop_la_LDFLAGS = -avoid-version -rpath /nowhere $(runtime_link_flags) \
                                            $(OFFLOAD_LTFLAGS)
endif

examples/fortran/example_support.$(OBJEXT): ferry.mod
fortran_example_objects = $(fortran_examples:=.$(OBJEXT)) examples/fortran/bubble.$(OBJEXT)
$(fortran_example_objects): examples/fortran/example_support.$(OBJEXT)
examples/fortran/memcpy_async.$(OBJEXT): $(memcpy_async_parts)
examples/fortran/memcpy_async.$(OBJEXT): AM_CPPFLAGS =
endif
