# ferry-devxlib: deviceXlib's names, on the ferry module.
devxlib_parts = devxlib/box.fi devxlib/dot.fi devxlib/lock.fi devxlib/release.fi
devxlib_includes = devxlib/device_macros.h devxlib/device_memcpy_interf.f90 \
    devxlib/device_auxfunc_interf.f90
EXTRA_DIST += $(devxlib_parts) $(devxlib_includes)

if HAVE_FORTRAN
lib_LTLIBRARIES += libferry-devxlib.la
pkgconfig_DATA += ferry-devxlib.pc

# A folder of its own, so that these names do not meet those of a deviceXlib that is installed too.
devxlibdir = $(pkgincludedir)/devxlib
devxlib_DATA = $(devxlib_includes) $(devxlib_modules)
devxlib_modules = devxlib.mod devxlib_linalg.mod device_memcpy_m.mod device_fbuff_m.mod \
    ferry_devxlib_common.mod

noinst_LTLIBRARIES += devxlib/libmodules.la
devxlib_libmodules_la_SOURCES = devxlib/common.F90 devxlib/linalg.F90 devxlib/devxlib.F90 \
    devxlib/device_memcpy.F90 devxlib/fbuff.F90
devxlib_libmodules_la_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/devxlib
devxlib_libmodules_la_FCFLAGS = -I. $(WARNING_FCFLAGS) $(MODULE_FCFLAGS)
devxlib_libmodules_la_LDFLAGS =
$(devxlib_libmodules_la_OBJECTS): ferry.mod $(devxlib_parts) $(devxlib_includes)
$(filter-out %-common.lo,$(devxlib_libmodules_la_OBJECTS)): devxlib/libmodules_la-common.lo
# Automake would drop its own rule for an object that is named here.
$(filter %-devxlib.lo,$(devxlib_libmodules_la_OBJECTS)): devxlib/libmodules_la-linalg.lo

# The compiler writes them with the objects.
$(devxlib_modules): devxlib/libmodules.la
	@test -f $@ || { echo "$@ is missing: run make clean" >&2; exit 1; }
	@touch $@

# The C compiler links it, as it does libferry-fortran.
libferry_devxlib_la_SOURCES = devxlib/blas.c devxlib/device.c devxlib/devxlib.h devxlib/locks.c \
    devxlib/mapped.c
libferry_devxlib_la_CFLAGS = $(library_cflags)
libferry_devxlib_la_LIBADD = devxlib/libmodules.la libferry-fortran.la libferry.la $(OFFLOAD_LIBS)
libferry_devxlib_la_LDFLAGS = $(libferry_fortran_la_LDFLAGS)
endif
