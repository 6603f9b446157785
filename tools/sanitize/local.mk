if FERRY_SANITIZE
bin_PROGRAMS += tools/sanitize/ferry-sanitize
pkglib_LTLIBRARIES = tools/sanitize/libferry-sanitize.la

# No OpenMP and no sanitizer, since the library is loaded into every process that a program starts.
sanitize_cflags = -std=gnu11 -pthread $(WARNING_CFLAGS) -fvisibility=hidden

tools_sanitize_ferry_sanitize_SOURCES = tools/sanitize/launcher.c tools/sanitize/options.c
tools_sanitize_ferry_sanitize_CPPFLAGS = $(include_flags) -DBINDIR='"$(bindir)"' \
                                         -DPKGLIBDIR='"$(pkglibdir)"'
tools_sanitize_ferry_sanitize_CFLAGS = $(sanitize_cflags)
tools_sanitize_ferry_sanitize_LDFLAGS =
tools_sanitize_ferry_sanitize_LDADD =
EXTRA_tools_sanitize_ferry_sanitize_DEPENDENCIES = $(pkglib_LTLIBRARIES)

tools_sanitize_libferry_sanitize_la_SOURCES = \
    lib/core/launcher.c lib/layout/nest.c lib/layout/overlap.c lib/layout/span.c \
    tools/sanitize/access.c tools/sanitize/access.h \
    tools/sanitize/allocators.c \
    tools/sanitize/arena.c tools/sanitize/arena.h \
    tools/sanitize/blocks.c tools/sanitize/blocks.h \
    tools/sanitize/buffers.c \
    tools/sanitize/calls.h \
    tools/sanitize/device.c tools/sanitize/device.h \
    tools/sanitize/faults.c tools/sanitize/faults.h \
    tools/sanitize/guards.c tools/sanitize/guards.h \
    tools/sanitize/instruction.c tools/sanitize/instruction.h \
    tools/sanitize/interpose.c tools/sanitize/interpose.h \
    tools/sanitize/leaks.c \
    tools/sanitize/libraries.c tools/sanitize/libraries.h \
    tools/sanitize/managed.c tools/sanitize/managed.h \
    tools/sanitize/memory_calls.c \
    tools/sanitize/observer.c \
    tools/sanitize/options.c tools/sanitize/options.h \
    tools/sanitize/order.c tools/sanitize/order.h \
    tools/sanitize/pointers.c \
    tools/sanitize/races.c tools/sanitize/races.h \
    tools/sanitize/regions.c tools/sanitize/regions.h \
    tools/sanitize/report.c tools/sanitize/report.h \
    tools/sanitize/site.c tools/sanitize/site.h \
    tools/sanitize/step.c tools/sanitize/step.h \
    tools/sanitize/stream_calls.c \
    tools/sanitize/threads.c tools/sanitize/threads.h \
    tools/sanitize/tool.c tools/sanitize/tool.h \
    tools/sanitize/transfers.c \
    tools/sanitize/unwritten.c tools/sanitize/unwritten.h
if FERRY_OFFLOAD_CPU
if FERRY_LIBOMP
tools_sanitize_libferry_sanitize_la_SOURCES += tools/sanitize/llvm.c
endif
if FERRY_GOMP_DEVICE
tools_sanitize_libferry_sanitize_la_SOURCES += tools/sanitize/gnu.c
endif
endif
tools_sanitize_libferry_sanitize_la_CPPFLAGS = $(include_flags)
tools_sanitize_libferry_sanitize_la_CFLAGS = $(sanitize_cflags) -fno-builtin -funwind-tables
tools_sanitize_libferry_sanitize_la_LDFLAGS = -module -avoid-version -shared
tools_sanitize_libferry_sanitize_la_LIBADD = $(DL_LIBS)
endif
noinst_HEADERS += tools/sanitize/state.h
dist_noinst_SCRIPTS += tools/sanitize/overhead
