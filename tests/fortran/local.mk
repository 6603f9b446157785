EXTRA_DIST += tests/fortran/bands.test tests/fortran/constants.test tests/fortran/consumer.f90 \
    tests/fortran/examples.test tests/fortran/logicals.fi tests/fortran/sections.fi \
    tests/fortran/stops.test tests/fortran/recipe.test tests/fortran/recipe.f90
TESTS += tests/fortran/constants.test

if HAVE_FORTRAN
fortran_tests = tests/fortran/test_arithmetic tests/fortran/test_copy tests/fortran/test_formulas \
    tests/fortran/test_memory tests/fortran/test_places tests/fortran/test_sections \
    tests/fortran/test_streams tests/fortran/test_arguments tests/fortran/test_batches \
    tests/fortran/test_managed
check_PROGRAMS += $(fortran_tests) tests/fortran/stops
TESTS += $(fortran_tests) tests/fortran/bands.test tests/fortran/examples.test \
    tests/fortran/stops.test tests/fortran/recipe.test
shape_tests += tests/fortran/test_formulas

tests_fortran_test_arguments_SOURCES = tests/fortran/checks.f90 tests/fortran/test_arguments.F90
tests_fortran_test_arguments_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_arithmetic_SOURCES = tests/fortran/checks.f90 tests/fortran/test_arithmetic.f90
tests_fortran_test_arithmetic_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_batches_SOURCES = tests/fortran/checks.f90 tests/fortran/test_batches.f90
tests_fortran_test_batches_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_managed_SOURCES = tests/fortran/checks.f90 tests/fortran/test_managed.f90
tests_fortran_test_managed_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_copy_SOURCES = tests/fortran/checks.f90 tests/fortran/test_copy.f90
tests_fortran_test_copy_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_formulas_SOURCES = tests/fortran/checks.f90 tests/fortran/test_formulas.f90
tests_fortran_test_formulas_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_memory_SOURCES = tests/fortran/checks.f90 tests/fortran/test_memory.f90
tests_fortran_test_memory_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_places_SOURCES = tests/fortran/checks.f90 tests/fortran/test_places.f90
tests_fortran_test_places_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_sections_SOURCES = tests/fortran/checks.f90 tests/fortran/test_sections.F90
tests_fortran_test_sections_LDADD = $(FORTRAN_LIBS)
tests_fortran_test_streams_SOURCES = tests/fortran/checks.f90 tests/fortran/test_streams.f90
tests_fortran_test_streams_LDADD = $(FORTRAN_LIBS)
tests_fortran_stops_SOURCES = tests/fortran/stops.f90
tests_fortran_stops_LDADD = $(FORTRAN_LIBS)

tests/fortran/checks.$(OBJEXT) tests/fortran/stops.$(OBJEXT): ferry.mod
fortran_test_objects = $(fortran_tests:=.$(OBJEXT))
$(fortran_test_objects): tests/fortran/checks.$(OBJEXT)
tests/fortran/test_sections.$(OBJEXT): tests/fortran/sections.fi
tests/fortran/test_arguments.$(OBJEXT): tests/fortran/logicals.fi
tests/fortran/test_arguments.$(OBJEXT) tests/fortran/test_sections.$(OBJEXT): AM_CPPFLAGS =
# It has an assumed-rank dummy, which flang 19 compiles only when asked.
tests/fortran/test_arguments.$(OBJEXT): private AM_FCFLAGS += \
    $(filter -mmlir -allow-assumed-rank,$(MODULE_FCFLAGS))
tests/fortran/stops.log: tests/fortran/stops
tests/fortran/recipe.log: libferry-fortran.la
tests/fortran/bands.log tests/fortran/examples.log: $(fortran_examples)
endif
