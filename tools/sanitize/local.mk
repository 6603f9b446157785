if FERRY_OFFLOAD_CPU
check_LTLIBRARIES += tools/sanitize/libstrict.la
tools_sanitize_libstrict_la_SOURCES = \
    tools/sanitize/arena.c tools/sanitize/arena.h \
    tools/sanitize/device.c tools/sanitize/device.h \
    tools/sanitize/interpose.c tools/sanitize/interpose.h \
    tools/sanitize/state.h
if FERRY_LIBOMP
tools_sanitize_libstrict_la_SOURCES += tools/sanitize/llvm.c
endif
if FERRY_GOMP_DEVICE
tools_sanitize_libstrict_la_SOURCES += tools/sanitize/gnu.c
endif
# No OpenMP and no sanitizer, since it is loaded into every process that a test starts.
tools_sanitize_libstrict_la_CPPFLAGS = $(include_flags)
tools_sanitize_libstrict_la_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS) -fvisibility=hidden \
                                    -fno-builtin
tools_sanitize_libstrict_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tools_sanitize_libstrict_la_LIBADD = $(DL_LIBS)
endif
