pkginclude_HEADERS += include/ferry/elementwise.h include/ferry/indexed.h include/ferry/reduce.h \
                      include/ferry/scalar.h
