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
