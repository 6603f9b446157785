libferry_la_SOURCES += \
    lib/formula/assemble.c \
    lib/formula/bind.c \
    lib/formula/bind.h \
    lib/formula/cache.c \
    lib/formula/cache.h \
    lib/formula/compile.h \
    lib/formula/factor.h \
    lib/formula/lower.c \
    lib/formula/named.c \
    lib/formula/named.h \
    lib/formula/operators.h \
    lib/formula/parse.c \
    lib/formula/parse.h \
    lib/formula/partial.h \
    lib/formula/pass.c \
    lib/formula/pass.h \
    lib/formula/passes.c \
    lib/formula/passes.h \
    lib/formula/precision.c \
    lib/formula/precision.h \
    lib/formula/program.h \
    lib/formula/scalar_lanes.h \
    lib/formula/split.c \
    lib/formula/split.h \
    lib/formula/twin.c
