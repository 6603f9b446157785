libferry_la_SOURCES += \
    lib/kernels/plain/any_nest.h \
    lib/kernels/plain/arithmetic.c \
    lib/kernels/plain/blocks.c \
    lib/kernels/plain/blocks.h \
    lib/kernels/plain/fp.h \
    lib/kernels/plain/job.h \
    lib/kernels/plain/join.h \
    lib/kernels/plain/kernels.h \
    lib/kernels/plain/loop.h \
    lib/kernels/plain/message.h \
    lib/kernels/plain/partition.c \
    lib/kernels/plain/partition.h \
    lib/kernels/plain/send.h \
    lib/kernels/plain/shape.c \
    lib/kernels/plain/step.h
device_sources += \
    lib/kernels/plain/formula.c \
    lib/kernels/plain/indexed.c \
    lib/kernels/plain/interpreter.c \
    lib/kernels/plain/map.c \
    lib/kernels/plain/move.c \
    lib/kernels/plain/move_any.c \
    lib/kernels/plain/reduce.c
EXTRA_DIST += \
    lib/kernels/plain/interpreter.inc \
    lib/kernels/plain/formula.inc \
    lib/kernels/plain/formula_cpu.inc \
    lib/kernels/plain/formula_gpu.inc \
    lib/kernels/plain/map.inc \
    lib/kernels/plain/search.inc \
    lib/kernels/plain/sum.inc \
    lib/kernels/plain/sum_across.inc

# Clang warns of each simd loop that it leaves as it is, as it does all under a sanitizer.
if !FERRY_LIBGOMP
lib_libdevice_la_CFLAGS += -Wno-pass-failed
endif

# A CPU's loops are a few instructions, and a quarter slower where they straddle two cache lines.
if FERRY_OFFLOAD_CPU
lib_libdevice_la_CFLAGS += -falign-loops=32
endif

# Kernels never trap, and GCC could not otherwise give a choice between two values to AMD's lanes.
# Those need no second loop for the last elements, which would double the time of every link. And
# GCC 15 crashes where it makes short vectors of neighbouring statements.
if FERRY_ONE_IMAGE
lib_libdevice_la_CFLAGS += -fno-jump-tables -fno-tree-slp-vectorize --param=vect-epilogues-nomask=0
# GCC would move a cold block to another section, which AMD's 16-bit branches may not reach.
lib_libdevice_la_CFLAGS += -fno-reorder-blocks-and-partition
# It must follow the -fno-fast-math in CFLAGS, which would undo it.
$(foreach object,$(lib_libdevice_la_OBJECTS), \
    $(eval $(object): private override CFLAGS += -fno-trapping-math))
endif
