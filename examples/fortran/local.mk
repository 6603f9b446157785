memcpy_async_parts = examples/fortran/memcpy_case.fi examples/fortran/memcpy_ranks.fi
EXTRA_DIST += $(memcpy_async_parts)

if HAVE_FORTRAN
fortran_examples = examples/fortran/memcpy_async examples/fortran/saxpy
noinst_PROGRAMS += $(fortran_examples)
TESTS += $(fortran_examples)

examples_fortran_memcpy_async_SOURCES = \
    examples/fortran/example_support.f90 examples/fortran/memcpy_async.F90
examples_fortran_memcpy_async_LDADD = $(FORTRAN_LIBS)
examples_fortran_saxpy_SOURCES = examples/fortran/example_support.f90 examples/fortran/saxpy.f90
examples_fortran_saxpy_LDADD = $(FORTRAN_LIBS)

examples/fortran/example_support.$(OBJEXT): ferry.mod
fortran_example_objects = $(fortran_examples:=.$(OBJEXT))
$(fortran_example_objects): examples/fortran/example_support.$(OBJEXT)
examples/fortran/memcpy_async.$(OBJEXT): $(memcpy_async_parts)
examples/fortran/memcpy_async.$(OBJEXT): AM_CPPFLAGS =
endif
