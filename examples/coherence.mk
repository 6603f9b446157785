noinst_PROGRAMS += examples/coherence
examples_coherence_CFLAGS = $(TARGET_CFLAGS)
examples_coherence_LDFLAGS = $(TARGET_LINK_FLAGS)
