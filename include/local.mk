include_HEADERS += include/ferry.h include/ferry.hpp
pkginclude_HEADERS += \
    include/ferry/base.h \
    include/ferry/blas.h \
    include/ferry/copy.h \
    include/ferry/counters.h \
    include/ferry/device.h \
    include/ferry/elementwise.h \
    include/ferry/event.h \
    include/ferry/formula.h \
    include/ferry/generic.h \
    include/ferry/indexed.h \
    include/ferry/managed.h \
    include/ferry/map.h \
    include/ferry/memory.h \
    include/ferry/pool.h \
    include/ferry/reduce.h \
    include/ferry/scalar.h \
    include/ferry/stream.h \
    include/ferry/trace.h \
    include/ferry/view.h

# The C++ interface is all inline, so it is installed whether or not there is a C++ compiler.
pkginclude_HEADERS += \
    include/ferry/arrays.hpp \
    include/ferry/buffer.hpp \
    include/ferry/copy.hpp \
    include/ferry/error.hpp \
    include/ferry/formula.hpp \
    include/ferry/lambdas.hpp \
    include/ferry/leftovers.hpp \
    include/ferry/stream.hpp \
    include/ferry/view.hpp
