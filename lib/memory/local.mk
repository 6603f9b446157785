libferry_la_SOURCES += \
    lib/memory/alloc.c \
    lib/memory/block.c \
    lib/memory/block.h \
    lib/memory/block_cache.c \
    lib/memory/block_cache.h \
    lib/memory/constant.c \
    lib/memory/constant.h \
    lib/memory/loan.c \
    lib/memory/loan.h \
    lib/memory/mapping.c \
    lib/memory/mapping.h \
    lib/memory/memory.h \
    lib/memory/pointer.c \
    lib/memory/pointer.h \
    lib/memory/pool.c \
    lib/memory/pool.h \
    lib/memory/registry.c \
    lib/memory/registry.h \
    lib/memory/report.c \
    lib/memory/report.h \
    lib/memory/waitlist.c \
    lib/memory/waitlist.h
