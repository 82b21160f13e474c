# Without optimisation, since mutate builds again for every mutant that it cannot put behind a switch.
CFLAGS ?= -O0
vpath %.c source

build/libframes.so: $(patsubst %,build/%.o,frames lz4 lz4hc lz4frame xxhash)
	$(CC) -shared -o $@ $^

build/%.o: %.c
	@mkdir -p build
	$(CC) $(CFLAGS) -fPIC -MMD -c -o $@ $<

-include build/*.d
