noinst_HEADERS += examples/common.h examples/options.h

c_examples = examples/memcpy_async examples/saxpy examples/threads_streams examples/pipeline \
             examples/pencil_kernels
noinst_PROGRAMS += $(c_examples)
TESTS += $(c_examples) examples/options.test
shape_tests += examples/memcpy_async examples/saxpy examples/pencil_kernels
dist_check_SCRIPTS += examples/options.test examples/mpi.test
examples/options.log: $(c_examples)

examples_saxpy_CFLAGS = $(TARGET_CFLAGS)
examples_saxpy_LDFLAGS = $(TARGET_LINK_FLAGS)
examples_threads_streams_CFLAGS = $(TARGET_CFLAGS)
examples_threads_streams_LDFLAGS = $(TARGET_LINK_FLAGS)
examples_pipeline_CFLAGS = $(TARGET_CFLAGS)
examples_pipeline_LDFLAGS = $(TARGET_LINK_FLAGS)

noinst_PROGRAMS += examples/cg
TESTS += examples/cg
shape_tests += examples/cg
examples_cg_CFLAGS = $(TARGET_CFLAGS)
examples_cg_LDFLAGS = $(TARGET_LINK_FLAGS)

noinst_PROGRAMS += examples/conduction
TESTS += examples/conduction.test
dist_check_SCRIPTS += examples/conduction.test
examples/conduction.log: examples/conduction
examples_conduction_LDADD = $(LDADD) $(MPI_LIBS)

noinst_PROGRAMS += examples/coherence
examples_coherence_CFLAGS = $(TARGET_CFLAGS)
examples_coherence_LDFLAGS = $(TARGET_LINK_FLAGS)

.PHONY: check-mpi
if HAVE_MPI
mpi_examples = examples/mpi_transpose examples/mpi_halo
noinst_PROGRAMS += $(mpi_examples)
examples_mpi_transpose_SOURCES = examples/mpi_transpose.c examples/mpi_common.h
examples_mpi_transpose_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
examples_mpi_transpose_LDADD = $(LDADD) $(MPI_LIBS)
examples_mpi_halo_SOURCES = examples/mpi_halo.c examples/mpi_common.h
examples_mpi_halo_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
examples_mpi_halo_LDADD = $(LDADD) $(MPI_LIBS)
examples_conduction_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS) -DWITH_MPI

# Without a launcher each runs as one rank.
TESTS += $(mpi_examples)

check-mpi: $(mpi_examples) examples/conduction $(check_LTLIBRARIES) $(bin_PROGRAMS)
	tests/run $(srcdir)/examples/mpi.test
else
check-mpi:
	@echo 'check-mpi: configure found no MPI; install libopenmpi-dev and openmpi-bin' >&2; exit 1
endif
