include_HEADERS += include/ferry.h
pkginclude_HEADERS += include/ferry/base.h
pkginclude_HEADERS += include/ferry/blas.h
pkginclude_HEADERS += include/ferry/copy.h
pkginclude_HEADERS += include/ferry/counters.h
pkginclude_HEADERS += include/ferry/device.h
pkginclude_HEADERS += include/ferry/event.h
pkginclude_HEADERS += include/ferry/generic.h
pkginclude_HEADERS += include/ferry/managed.h
pkginclude_HEADERS += include/ferry/map.h
pkginclude_HEADERS += include/ferry/memory.h
pkginclude_HEADERS += include/ferry/pool.h
pkginclude_HEADERS += include/ferry/stream.h
pkginclude_HEADERS += include/ferry/view.h

