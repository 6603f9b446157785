# The manual's lines for a recorded file, with Make.
CC = $(shell pkg-config --variable=cc ferry-offload)

kernels.o: kernels.c
	$(CC) -O2 -Wno-pass-failed -fPIC $(shell pkg-config --cflags ferry-offload) -c $<

app: app.o kernels.o
	$(CC) $^ $(shell pkg-config --libs ferry-offload) -o $@

kernels.so: kernels.o
	$(CC) -shared $^ $(shell pkg-config --libs ferry-offload) -o $@

app.o: app.c
	$(CC) $(shell pkg-config --cflags ferry) -c $<

# With no recorded kernel.
bare: app.o
	$(CC) $^ $(shell pkg-config --libs ferry) -o $@
