sanitize_tests = tests/sanitize/planted.test tests/sanitize/right.test tests/sanitize/command.test \
                 tests/sanitize/model.test tests/sanitize/examples.test tests/sanitize/stand_in.test
EXTRA_DIST += $(sanitize_tests) tests/sanitize/fortran.test tests/sanitize/planted.sh

if FERRY_SANITIZE
check_PROGRAMS += tests/sanitize/planted tests/sanitize/right tests/sanitize/test_model \
                  tests/sanitize/stand_in
TESTS += $(sanitize_tests)
tests_sanitize_planted_CFLAGS = $(TARGET_CFLAGS) -g
tests_sanitize_planted_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_sanitize_right_CFLAGS = $(TARGET_CFLAGS) -g
tests_sanitize_right_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_sanitize_right_LDADD = $(LDADD) -lrt
tests/sanitize/right.log: tests/sanitize/right
tests_sanitize_test_model_LDADD = tests/api/libproperty.la $(TEST_LIBS)
tests/sanitize/planted.log tests/sanitize/command.log: tests/sanitize/planted
tests/sanitize/model.log: tests/sanitize/test_model
tests/sanitize/stand_in.log: tests/sanitize/stand_in
tests/sanitize/examples.log: $(c_examples) examples/cg examples/coherence examples/conduction

if HAVE_FORTRAN
check_PROGRAMS += tests/sanitize/planted_fortran
TESTS += tests/sanitize/fortran.test
tests_sanitize_planted_fortran_SOURCES = tests/sanitize/planted_fortran.F90
tests_sanitize_planted_fortran_LDADD = $(FORTRAN_LIBS) $(gomp_device_library) $(planted_libgomp)
tests_sanitize_planted_fortran_LDFLAGS = $(AM_LDFLAGS) $(planted_link_flags)
tests_sanitize_planted_fortran_DEPENDENCIES = libferry-fortran.la
tests/sanitize/planted_fortran.$(OBJEXT): ferry.mod
tests/sanitize/planted_fortran.$(OBJEXT): private override FCFLAGS += -g -O0
tests/sanitize/planted_fortran.$(OBJEXT): private AM_CPPFLAGS = $(planted_fortran_flags)
tests/sanitize/fortran.log: tests/sanitize/planted_fortran
if FERRY_OFFLOAD_CPU
# gfortran's regions go to Ferry's runtime with GCC's devices, and to another with Clang's. There
# -lgomp would find libomp.
with_gfortran = $(if $(findstring gfortran,$(FC)),$1)
planted_libgomp = $(call with_gfortran,-l:libgomp.so.1)
planted_link_flags = $(call with_gfortran,-Xcompiler -foffload=disable)
planted_fortran_flags = $(call with_gfortran,-fopenmp -foffload=disable) \
                        $(if $(gomp_device_library),-DSHARES_RUNTIME)
endif
endif
endif
