# ferry-devxlib: deviceXlib's names, on the ferry module.
devxlib_parts = lib/fortran/devxlib/box.fi lib/fortran/devxlib/dot.fi lib/fortran/devxlib/lock.fi lib/fortran/devxlib/release.fi
devxlib_includes = lib/fortran/devxlib/device_macros.h lib/fortran/devxlib/device_memcpy_interf.f90 \
    lib/fortran/devxlib/device_auxfunc_interf.f90
EXTRA_DIST += $(devxlib_parts) $(devxlib_includes)

if HAVE_FORTRAN
lib_LTLIBRARIES += libferry-devxlib.la
pkgconfig_DATA += pkg/ferry-devxlib.pc

# A folder of its own, so that these names do not meet those of a deviceXlib that is installed too.
devxlibdir = $(pkgincludedir)/devxlib
devxlib_DATA = $(devxlib_includes) $(devxlib_modules)
devxlib_modules = devxlib.mod devxlib_async.mod devxlib_cublas.mod devxlib_environment.mod \
    devxlib_linalg.mod devxlib_memcpy.mod device_auxfunc_m.mod device_fbuff_m.mod \
    device_memcpy_m.mod devicexlib_m.mod tb_dev.mod tb_pin.mod ferry_devxlib_buffers.mod \
    ferry_devxlib_common.mod

noinst_LTLIBRARIES += lib/fortran/devxlib/libmodules.la
lib_fortran_devxlib_libmodules_la_SOURCES = lib/fortran/devxlib/common.F90 lib/fortran/devxlib/linalg.F90 lib/fortran/devxlib/devxlib.F90 \
    lib/fortran/devxlib/device_memcpy.F90 lib/fortran/devxlib/fbuff.F90
lib_fortran_devxlib_libmodules_la_CPPFLAGS = -I$(srcdir)/lib -I$(srcdir)/lib/fortran/devxlib
lib_fortran_devxlib_libmodules_la_FCFLAGS = -I. $(WARNING_FCFLAGS) $(MODULE_FCFLAGS)
lib_fortran_devxlib_libmodules_la_LDFLAGS =
$(lib_fortran_devxlib_libmodules_la_OBJECTS): ferry.mod $(devxlib_parts) $(devxlib_includes)
$(filter-out %-common.lo,$(lib_fortran_devxlib_libmodules_la_OBJECTS)): lib/fortran/devxlib/libmodules_la-common.lo
# Automake would drop its own rule for an object that is named here.
$(filter %-devxlib.lo,$(lib_fortran_devxlib_libmodules_la_OBJECTS)): lib/fortran/devxlib/libmodules_la-linalg.lo
$(filter %-device_memcpy.lo,$(lib_fortran_devxlib_libmodules_la_OBJECTS)): lib/fortran/devxlib/libmodules_la-fbuff.lo

# The compiler writes them with the objects.
$(devxlib_modules): lib/fortran/devxlib/libmodules.la
	@test -f $@ || { echo "$@ is missing: run make clean" >&2; exit 1; }
	@touch $@

# The C compiler links it, as it does libferry-fortran.
libferry_devxlib_la_SOURCES = lib/fortran/devxlib/blas.c lib/fortran/devxlib/device.c lib/fortran/devxlib/devxlib.h lib/fortran/devxlib/locks.c \
    lib/fortran/devxlib/mapped.c lib/fortran/devxlib/auxfunc.c lib/fortran/devxlib/copy.c \
    lib/fortran/devxlib/gemm.c lib/fortran/devxlib/gemm.h lib/core/ranks.c lib/core/tree.c
libferry_devxlib_la_CFLAGS = $(library_cflags)
libferry_devxlib_la_LIBADD = lib/fortran/devxlib/libmodules.la libferry-fortran.la libferry.la $(OFFLOAD_LIBS)
# Its symbols and buffer objects are not those of libferry-devxlib.so.0.
libferry_devxlib_la_LDFLAGS = -version-info 1:0:0 $(runtime_link_flags) $(beside_library)

# The folder that codes take for deviceXlib's root. They link with -L and -ldevXlib alone, and give no
# run path. So the library there is the layer again, with its full path for a soname. It holds the
# module too, as the linker takes flang's static runtime only for the libraries that it is given.
devxlib_root = $(pkglibdir)/devxlib
devxlib_root_includedir = $(devxlib_root)/include
devxlib_root_include_DATA = $(devxlib_DATA) ferry.mod
devxlib_root_execdir = $(devxlib_root)/lib
devxlib_root_exec_SCRIPTS = lib/fortran/devxlib/libdevXlib.so
CLEANFILES += $(devxlib_root_exec_SCRIPTS)
devxlib_objects = $(libferry_devxlib_la_OBJECTS) $(lib_fortran_devxlib_libmodules_la_OBJECTS) \
    $(libferry_fortran_la_OBJECTS) $(lib_fortran_libmodule_la_OBJECTS)
lib/fortran/devxlib/libdevXlib.so: libferry-devxlib.la Makefile
	$(AM_V_CCLD)$(CC) -shared $(library_cflags) $(CFLAGS) $(runtime_link_flags) $(LDFLAGS) -o $@ \
	    $(join $(dir $(devxlib_objects)),$(patsubst %.lo,.libs/%.o,$(notdir $(devxlib_objects)))) \
	    -Wl,-soname,'$(devxlib_root_execdir)/libdevXlib.so' -Wl,-rpath,'$(libdir)' \
	    .libs/libferry.so $(OFFLOAD_LIBS)
# libtool moves libferry aside while it installs it.
$(addprefix install-,libLTLIBRARIES): $(devxlib_root_exec_SCRIPTS)
endif
