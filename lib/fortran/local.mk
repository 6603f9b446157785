module_parts = lib/fortran/module/alloc.fi lib/fortran/module/alloc_names.fi \
    lib/fortran/module/arithmetic.fi lib/fortran/module/constants.fi lib/fortran/module/control.fi \
    lib/fortran/module/conj.fi lib/fortran/module/conj_names.fi \
    lib/fortran/module/copy.fi lib/fortran/module/each_rank.fi lib/fortran/module/each_type.fi \
    lib/fortran/module/formula.fi lib/fortran/module/mapped.fi lib/fortran/module/memory.fi \
    lib/fortran/module/free.fi lib/fortran/module/free_names.fi lib/fortran/module/pool.fi \
    lib/fortran/module/text.fi lib/fortran/module/join.fi lib/fortran/module/acquire.fi \
    lib/fortran/module/acquire_names.fi lib/fortran/module/batch.fi lib/fortran/module/batch_names.fi \
    lib/fortran/module/managed.fi lib/fortran/module/managed_names.fi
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
pkgconfig_DATA += pkg/ferry-fortran.pc

# A folder of its own: pkg-config drops -I/usr/include, where gfortran does not look for modules.
moduledir = $(pkgincludedir)/fortran
nodist_module_HEADERS = ferry.mod

noinst_LTLIBRARIES += lib/fortran/libmodule.la
lib_fortran_libmodule_la_SOURCES = lib/fortran/module/ferry.F90
lib_fortran_libmodule_la_CPPFLAGS = -I$(srcdir)/lib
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
    lib/fortran/shim/arithmetic.c lib/fortran/shim/control.c lib/fortran/shim/copy.c lib/fortran/shim/descriptor.c \
    lib/fortran/shim/descriptor.h lib/fortran/shim/mapping.c lib/fortran/shim/memory.c lib/fortran/shim/number.c \
    lib/fortran/shim/number.h lib/fortran/shim/operand.c lib/fortran/shim/operand.h lib/fortran/shim/shim.c \
    lib/fortran/shim/shim.h lib/fortran/shim/binding.h lib/fortran/shim/factor.c lib/fortran/shim/factor.h \
    lib/fortran/shim/formula.c lib/fortran/shim/batch.c lib/fortran/shim/copy.h lib/fortran/shim/managed.c \
    lib/fortran/shim/queued.c lib/fortran/shim/queued.h
libferry_fortran_la_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) $(DWARF_CFLAGS) -fvisibility=hidden
libferry_fortran_la_LIBADD = lib/fortran/libmodule.la libferry.la
libferry_fortran_la_LDFLAGS = $(library_version) $(runtime_link_flags) $(beside_library)
endif
