module_parts = include/fortran/alloc.fi include/fortran/alloc_names.fi \
    include/fortran/arithmetic.fi include/fortran/constants.fi include/fortran/control.fi \
    include/fortran/copy.fi include/fortran/each_rank.fi include/fortran/each_type.fi \
    include/fortran/formula.fi include/fortran/mapped.fi include/fortran/memory.fi \
    include/fortran/free.fi include/fortran/free_names.fi include/fortran/pool.fi \
    include/fortran/text.fi include/fortran/join.fi include/fortran/acquire.fi \
    include/fortran/acquire_names.fi include/fortran/batch.fi include/fortran/batch_names.fi \
    include/fortran/managed.fi include/fortran/managed_names.fi
EXTRA_DIST += $(module_parts)
MOSTLYCLEANFILES += *.mod

AM_FCFLAGS = -I. $(WARNING_FCFLAGS)
FORTRAN_LIBS = libferry-fortran.la $(LIBFERRY)

# For programs with target loops of their own.
if HAVE_FORTRAN_OFFLOAD
if FERRY_OFFLOAD
own_loop_flags = $(FORTRAN_OFFLOAD_FLAGS)
own_loop_link_flags = $(FORTRAN_OFFLOAD_LTFLAGS)
endif
endif

if HAVE_FORTRAN
lib_LTLIBRARIES += libferry-fortran.la
pkgconfig_DATA += ferry-fortran.pc

# A folder of its own: pkg-config drops -I/usr/include, where gfortran does not look for modules.
moduledir = $(pkgincludedir)/fortran
nodist_module_HEADERS = ferry.mod

noinst_LTLIBRARIES += lib/fortran/libmodule.la
lib_fortran_libmodule_la_SOURCES = include/ferry.F90
lib_fortran_libmodule_la_CPPFLAGS = -I$(srcdir)/include
lib_fortran_libmodule_la_FCFLAGS = $(WARNING_FCFLAGS) $(MODULE_FCFLAGS)
lib_fortran_libmodule_la_LDFLAGS =
$(lib_fortran_libmodule_la_OBJECTS): $(module_parts)

# Compilers leave an unchanged module file alone, so it can be older than its source.
ferry.mod: lib/fortran/libmodule.la
	@test -f $@ || { rm -f $(lib_fortran_libmodule_la_OBJECTS) && $(MAKE) $(AM_MAKEFLAGS) $<; }
	@touch $@

# The C compiler links it, and the program brings the Fortran runtime: flang's is a static library,
# and a second copy of it here would not flush the program's files at an ERROR STOP.
libferry_fortran_la_SOURCES = \
    lib/fortran/arithmetic.c lib/fortran/control.c lib/fortran/copy.c lib/fortran/descriptor.c \
    lib/fortran/descriptor.h lib/fortran/map.c lib/fortran/memory.c lib/fortran/number.c \
    lib/fortran/number.h lib/fortran/operand.c lib/fortran/operand.h lib/fortran/shim.c \
    lib/fortran/shim.h lib/fortran/binding.h lib/fortran/factor.c lib/fortran/factor.h \
    lib/fortran/formula.c lib/fortran/batch.c lib/fortran/copy.h lib/fortran/managed.c
libferry_fortran_la_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(DWARF_CFLAGS) -fvisibility=hidden
libferry_fortran_la_LIBADD = lib/fortran/libmodule.la libferry.la
libferry_fortran_la_LDFLAGS = -version-info 0:0:0 $(runtime_link_flags) $(beside_library)
endif
