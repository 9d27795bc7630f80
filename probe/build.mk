# How the probe is built. The Makefile includes this.
.PHONY: variants generate

PROBE_SOURCES := $(wildcard probe/*.c probe/*/*.c) build/obj/wrappers.c
PROBE_INPUTS := $(PROBE_SOURCES) $(wildcard probe/*/*.h) probe/exports.map
# A stack protector and fortified calls would need libc. A loop must not become a call of the memcpy that it defines.
PROBE_FLAGS = $(C_STRICT) $(SHARED) -iquote probe -fno-stack-protector -U_FORTIFY_SOURCE \
	-fno-tree-loop-distribute-patterns -fasynchronous-unwind-tables -Wl,-z,now,-z,nodelete,--version-script=probe/exports.map
# Takes the compiler. The link fails if the probe would import anything.
without_libc = $(PROBE_SOURCES) $(PROBE_FLAGS) -nostdlib -Wl,-z,defs -lgcc $(if $(findstring aarch64,$(shell $(1) -dumpmachine)),-mno-outline-atomics)
GENERATOR := $(wildcard probe/generate/*.go probe/calls/* probe/allow/*)
PROBE_FOR_CALIBRATOR := $(wildcard $(addprefix probe/,mpi/abi.* loader/dynamic.* loader/symbols.* runtime/text.c runtime/*.h))

$(LIB)/libcommprof.so: $(PROBE_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(call without_libc,$(CC))

# The probe as the tests also need it: for the other architecture, and under sanitizers, which watch libc's heap and strings.
VARIANTS := $(foreach name,address thread aarch64,build/variants/$(name)/libcommprof.so)
WITH_LIBC = $(filter-out probe/runtime/own_%,$(PROBE_SOURCES)) $(PROBE_FLAGS)
build/variants/address/%: VARIANT = $(CC) -g -fsanitize=address,undefined -fno-sanitize-recover=all $(WITH_LIBC)
build/variants/thread/%: VARIANT = $(CC) -g -fsanitize=thread $(WITH_LIBC)
build/variants/aarch64/%: VARIANT = aarch64-linux-gnu-gcc -O1 $(call without_libc,aarch64-linux-gnu-gcc)
build/variants/%/libcommprof.so: $(PROBE_INPUTS)
	@mkdir -p $(@D)
	$(VARIANT) -o $@

variants: $(VARIANTS) go-version
	go build -race -o build/variants/race/commprof ./cmd/commprof

build/obj/wrappers.c: $(GENERATOR) | go-version
	@mkdir -p $(@D)
	go run ./probe/generate wrappers > $@

generate: go-version
	go run ./probe/generate write
