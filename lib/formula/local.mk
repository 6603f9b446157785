libferry_la_SOURCES += \
    lib/formula/assemble.c \
    lib/formula/bind.c \
    lib/formula/bind.h \
    lib/formula/cache.c \
    lib/formula/cache.h \
    lib/formula/compile.h \
    lib/formula/emit.c \
    lib/formula/emit.h \
    lib/formula/factor.h \
    lib/formula/ieee.h \
    lib/formula/kernel.c \
    lib/formula/kernel.h \
    lib/formula/lower.c \
    lib/formula/missing_functions.c \
    lib/formula/named.c \
    lib/formula/named.h \
    lib/formula/names.c \
    lib/formula/operators.h \
    lib/formula/parse.c \
    lib/formula/parse.h \
    lib/formula/parser.h \
    lib/formula/partial.h \
    lib/formula/pass.c \
    lib/formula/pass.h \
    lib/formula/passes.c \
    lib/formula/passes.h \
    lib/formula/precision.c \
    lib/formula/precision.h \
    lib/formula/program.h \
    lib/formula/scalar_lanes.h \
    lib/formula/sections.c \
    lib/formula/sections.h \
    lib/formula/spill.c \
    lib/formula/spill.h \
    lib/formula/split.c \
    lib/formula/split.h \
    lib/formula/steps.c \
    lib/formula/steps.h \
    lib/formula/tokens.c \
    lib/formula/unroll.c \
    lib/formula/unroll.h
EXTRA_DIST += lib/formula/scalar_lanes.inc lib/formula/generate.c

# The steps of the compiled kernels. Their generator runs on the machine that builds.
generator_sources = lib/formula/generate.c lib/layout/nest.c lib/layout/overlap.c lib/layout/span.c \
    lib/layout/view.c $(filter-out %/cache.c,$(filter lib/formula/%.c,$(libferry_la_SOURCES)))
emitted = emitted/finishes.inc emitted/keys.c emitted/loops.inc emitted/steps.h
nodist_libferry_la_SOURCES = emitted/keys.c
CLEANFILES += emitted/generate $(emitted)

emitted/generate: $(generator_sources) $(wildcard $(srcdir)/lib/formula/*.h)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC_FOR_BUILD) -std=gnu11 -D_GNU_SOURCE $(CFLAGS_FOR_BUILD) \
	    -I$(srcdir)/include -I$(srcdir)/lib $(filter %.c,$^) -o $@ -lm -pthread

$(emitted): emitted/generate
	$(AM_V_GEN)emitted/generate $(@F) >$@.new && mv $@.new $@

$(libferry_la_OBJECTS) $(library_parts): | $(emitted)

.PHONY: steps
steps: $(emitted)
