EXTRA_DIST += tests/fortran/devxlib/blas.fi tests/fortran/devxlib/case.fi \
    tests/fortran/devxlib/caller.test tests/fortran/devxlib/fixed_form.F tests/fortran/devxlib/gemm.fi

if HAVE_FORTRAN
devxlib_tests = tests/fortran/devxlib/test_blas tests/fortran/devxlib/test_copies \
    tests/fortran/devxlib/test_gemm tests/fortran/devxlib/test_older
check_PROGRAMS += $(devxlib_tests) tests/fortran/devxlib/caller
TESTS += $(devxlib_tests) tests/fortran/devxlib/caller.test
DEVXLIB_LIBS = libferry-devxlib.la $(FORTRAN_LIBS)

tests_fortran_devxlib_test_blas_SOURCES = tests/fortran/checks.f90 tests/fortran/devxlib/test_blas.F90
tests_fortran_devxlib_test_blas_LDADD = $(DEVXLIB_LIBS)
tests_fortran_devxlib_test_copies_SOURCES = \
    tests/fortran/checks.f90 tests/fortran/devxlib/test_copies.F90
tests_fortran_devxlib_test_copies_LDADD = $(DEVXLIB_LIBS)
tests_fortran_devxlib_test_gemm_SOURCES = tests/fortran/checks.f90 tests/fortran/devxlib/test_gemm.F90
tests_fortran_devxlib_test_gemm_LDADD = $(DEVXLIB_LIBS)
tests_fortran_devxlib_test_older_SOURCES = \
    tests/fortran/checks.f90 tests/fortran/devxlib/test_older.F90
tests_fortran_devxlib_test_older_LDADD = tests/fortran/devxlib/fixed_form.$(OBJEXT) $(DEVXLIB_LIBS)
tests_fortran_devxlib_caller_SOURCES = tests/fortran/devxlib/caller.F90
tests_fortran_devxlib_caller_LDADD = $(DEVXLIB_LIBS) $(gomp_device_library)
tests_fortran_devxlib_caller_LDFLAGS = $(AM_LDFLAGS) $(own_loop_link_flags)

# Automake would want a Fortran 77 compiler for it.
tests/fortran/devxlib/fixed_form.$(OBJEXT): tests/fortran/devxlib/fixed_form.F
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(FC) $(AM_CPPFLAGS) $(FCFLAGS) -c $< -o $@

devxlib_test_objects = $(devxlib_tests:=.$(OBJEXT)) tests/fortran/devxlib/fixed_form.$(OBJEXT)
$(devxlib_test_objects): tests/fortran/checks.$(OBJEXT) $(devxlib_modules)
$(devxlib_test_objects): private AM_CPPFLAGS = -I$(srcdir)/lib/fortran/devxlib
# gfortran 12 warns of its own reading of an unallocated array's bounds.
$(devxlib_test_objects) tests/fortran/devxlib/caller.$(OBJEXT): private AM_FCFLAGS += \
    $(if $(filter -Wall,$(WARNING_FCFLAGS)),-Wno-uninitialized -Wno-maybe-uninitialized)
tests/fortran/devxlib/caller.$(OBJEXT): $(devxlib_modules)
tests/fortran/devxlib/caller.$(OBJEXT): private AM_CPPFLAGS = -I$(srcdir)/lib/fortran/devxlib $(own_loop_flags)
tests/fortran/devxlib/test_blas.$(OBJEXT): tests/fortran/devxlib/blas.fi
tests/fortran/devxlib/test_gemm.$(OBJEXT): tests/fortran/devxlib/gemm.fi
tests/fortran/devxlib/test_copies.$(OBJEXT): tests/fortran/devxlib/case.fi
tests/fortran/devxlib/caller.log: tests/fortran/devxlib/caller
endif
