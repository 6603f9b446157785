noinst_PROGRAMS += examples/cg
TESTS += examples/cg
shape_tests += examples/cg
examples_cg_CFLAGS = $(TARGET_CFLAGS)
examples_cg_LDFLAGS = $(TARGET_LINK_FLAGS)
