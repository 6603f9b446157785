libferry_la_SOURCES += \
    lib/core/arithmetic.h \
    lib/core/clock.h \
    lib/core/counters.c \
    lib/core/counters.h \
    lib/core/entry.c \
    lib/core/entry.h \
    lib/core/error.c \
    lib/core/error.h \
    lib/core/settings.c \
    lib/core/settings.h \
    lib/core/trace.c \
    lib/core/trace.h \
    lib/core/version.c

# Clang's link for the CPU device takes in every --whole-archive archive, host code included, and
# libtool passes convenience libraries that way. So the library links their objects instead.
main_library = libferry.la
$(main_library): libferry_la_LIBADD = $(lib_libdevice_la_OBJECTS) $(lib_libbase_la_OBJECTS) \
    $(lib_libavx2_la_OBJECTS) $(lib_libavx512_la_OBJECTS) $(OFFLOAD_LIBS) -lm
