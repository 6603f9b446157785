if FERRY_SANITIZE
bin_PROGRAMS += programs/sanitize/ferry-sanitize
pkglib_LTLIBRARIES = programs/sanitize/libferry-sanitize.la

# No OpenMP and no sanitizer, since the library is loaded into every process that a program starts.
sanitize_cflags = -std=gnu11 -pthread $(WARNING_CFLAGS) -fvisibility=hidden

programs_sanitize_ferry_sanitize_SOURCES = programs/sanitize/main.c programs/sanitize/options.c
programs_sanitize_ferry_sanitize_CPPFLAGS = $(include_flags) -DBINDIR='"$(bindir)"' \
                                         -DPKGLIBDIR='"$(pkglibdir)"'
programs_sanitize_ferry_sanitize_CFLAGS = $(sanitize_cflags)
programs_sanitize_ferry_sanitize_LDFLAGS =
programs_sanitize_ferry_sanitize_LDADD =
EXTRA_programs_sanitize_ferry_sanitize_DEPENDENCIES = $(pkglib_LTLIBRARIES)

programs_sanitize_libferry_sanitize_la_SOURCES = \
    lib/core/ranks.c lib/core/tree.c lib/layout/nest.c lib/layout/overlap.c lib/layout/span.c \
    programs/sanitize/access.c programs/sanitize/access.h \
    programs/sanitize/allocators.c \
    programs/sanitize/arena.c programs/sanitize/arena.h \
    programs/sanitize/blocks.c programs/sanitize/blocks.h \
    programs/sanitize/buffers.c \
    programs/sanitize/calls.h \
    programs/sanitize/device.c programs/sanitize/device.h \
    programs/sanitize/faults.c programs/sanitize/faults.h \
    programs/sanitize/guards.c programs/sanitize/guards.h \
    programs/sanitize/interpose.c \
    programs/sanitize/kernels.c programs/sanitize/kernels.h \
    programs/sanitize/leaks.c \
    programs/sanitize/libraries.c programs/sanitize/libraries.h \
    programs/sanitize/managed.c \
    programs/sanitize/memory_calls.c \
    programs/sanitize/observer.c \
    programs/sanitize/options.c programs/sanitize/options.h \
    programs/sanitize/order.c programs/sanitize/order.h \
    programs/sanitize/pointers.c \
    programs/sanitize/poison.c programs/sanitize/poison.h \
    programs/sanitize/races.c \
    programs/sanitize/regions.c \
    programs/sanitize/report.c programs/sanitize/report.h \
    programs/sanitize/site.c programs/sanitize/site.h \
    programs/sanitize/step.c programs/sanitize/step.h \
    programs/sanitize/stream_calls.c \
    programs/sanitize/threads.c \
    programs/sanitize/tool.c programs/sanitize/tool.h \
    programs/sanitize/unwritten.c
if FERRY_OFFLOAD_CPU
if FERRY_LIBOMP
programs_sanitize_libferry_sanitize_la_SOURCES += programs/sanitize/llvm.c
endif
if FERRY_GOMP_DEVICE
programs_sanitize_libferry_sanitize_la_SOURCES += programs/sanitize/gnu.c
endif
endif
programs_sanitize_libferry_sanitize_la_CPPFLAGS = $(include_flags)
programs_sanitize_libferry_sanitize_la_CFLAGS = $(sanitize_cflags) -fno-builtin -funwind-tables
# For tail calls: LeakSanitizer excuses the loader's memory only if the loader is malloc's caller.
# Automake would drop its own rule for a target that is named outright.
sanitize_malloc = programs/sanitize/libferry_sanitize_la-interpose.lo
$(sanitize_malloc): private override CFLAGS += -O2
programs_sanitize_libferry_sanitize_la_LDFLAGS = -module -avoid-version -shared
programs_sanitize_libferry_sanitize_la_LIBADD = $(DL_LIBS)
endif
noinst_HEADERS += programs/sanitize/state.h
