# How a project with a plain Makefile uses Ferry. Needs VPATH to be this folder.
c: consumer.c
	$(CC) -fopenmp $(shell pkg-config --cflags ferry) $< -o $@ $(shell pkg-config --libs ferry)

cxx: consumer.cpp
	$(CXX) -fopenmp $(shell pkg-config --cflags ferry) $< -o $@ $(shell pkg-config --libs ferry)

fortran: ../fortran/consumer.f90
	$(FC) $(shell pkg-config --cflags ferry-fortran) $< -o $@ $(shell pkg-config --libs ferry-fortran)

c-offload: consumer.c
	$(OFFLOAD_CC) -Werror -DOWN_REGION $(shell pkg-config --cflags ferry-offload) -c $< -o $@.o
	$(OFFLOAD_CC) $@.o -o $@ $(shell pkg-config --libs ferry-offload)

cxx-offload: consumer.cpp
	$(OFFLOAD_CXX) -Werror -DOWN_REGION $(shell pkg-config --cflags ferry-offload) -c $< -o $@.o
	$(OFFLOAD_CXX) $@.o -o $@ $(shell pkg-config --libs ferry-offload)

fortran-offload: own_loops.F90
	$(FC) -Werror $(shell pkg-config --cflags ferry-fortran-offload) -c $< -o $@.o
	$(FC) $@.o -o $@ $(shell pkg-config --libs ferry-fortran-offload)

devxlib: ../fortran/devxlib/caller.F90
	$(FC) $< -o $@ $(shell pkg-config --cflags --libs ferry-devxlib)

# It follows the other, as both write one module file.
devxlib-offload: ../fortran/devxlib/caller.F90 | devxlib
	$(FC) $< -o $@ $(shell pkg-config --cflags --libs ferry-devxlib ferry-fortran-offload)

# As Yambo and Quantum ESPRESSO find deviceXlib: by one folder, and with no run path.
devxlib_root = $(shell pkg-config --variable=root ferry-devxlib)
devxlib-root: root_caller.f90
	$(FC) -I$(devxlib_root)/include $< -o $@ -L$(devxlib_root)/lib -ldevXlib

# A kernel in C, called from Fortran: from a shared library, and from an object.
libkernel.so: kernel.c
	$(OFFLOAD_CC) -shared -fPIC $< -o $@ $(shell pkg-config --cflags --libs ferry-offload)

kernel-shared: kernel_caller.f90 libkernel.so
	$(FC) $< -o $@ -L. -Wl,-rpath,$(CURDIR) -lkernel $(shell pkg-config --cflags --libs ferry-fortran)

kernel.o: kernel.c
	$(OFFLOAD_CC) $(shell pkg-config --cflags ferry-offload) -c $< -o $@

kernel-object: kernel_caller.f90
loops-and-kernel: own_loops.F90
kernel-object loops-and-kernel: kernel.o
	$(FC) -fopenmp $^ -o $@ $(shell pkg-config --cflags --libs ferry-fortran) \
	    $(shell pkg-config --variable=gfortran_ldflags ferry-offload)

kernel-by-%: kernel_caller.f90 kernel.o
	$(FC) -fopenmp -fuse-ld=$* $^ -o $@ $(shell pkg-config --cflags --libs ferry-fortran) \
	    $(shell pkg-config --variable=gfortran_ldflags ferry-offload)

# A program whose main function and kernels all lie in a static library, and the manual's cure.
liball.a: c-offload
	$(AR) rcs $@ c-offload.o

all-in-archive: liball.a
	$(OFFLOAD_CC) $< -o $@ $(shell pkg-config --libs ferry-offload)

all-in-archive-cured: liball.a
	$(OFFLOAD_CC) $< -o $@ $(shell pkg-config --libs ferry-offload) \
	    $(shell pkg-config --variable=libdir ferry)/ferry/offload-link/anchor.o

libm-kernel: libm_kernel.c
	$(OFFLOAD_CC) -O2 $< -o $@ $(shell pkg-config --cflags --libs ferry-offload) -lm
