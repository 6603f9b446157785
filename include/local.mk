include_HEADERS += include/ferry.h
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
