noinst_HEADERS += examples/common.h examples/options.h
