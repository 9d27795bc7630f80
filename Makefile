# The two commands are `make demo` and `make test`. See README.md.
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
MPIS ?= build/mpis
BENCH ?= .
C_STRICT := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Werror
SHARED := -fPIC -shared -fvisibility=hidden -Wl,-z,relro,-z,noexecstack

LIB := build/lib/commprof
PROBE_SOURCES := $(wildcard collector/probe/*.c) build/obj/wrappers.c
# No stack protector or fortified calls: they cost time on every call and raise the glibc floor.
PROBE_FLAGS := $(C_STRICT) $(SHARED) -Icollector/probe -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt \
	-Wl,-z,now,-z,nodelete -Wl,--no-as-needed -l:libdl.so.2 -Wl,--as-needed
GENERATOR := $(wildcard internal/generate/*.go collector/probe/calls/*)
GO_TEST := go test -race -count=1 -p 1 -timeout 20m
AS_ROOT = $(shell [ $$(id -u) != 0 ] && command -v sudo >/dev/null && echo -exec sudo)
GOLANGCI := build/tools/golangci-lint
C_FILES = $(filter-out %_generated.h,$(wildcard collector/probe/*.[ch] spank/front/*.[ch] test/apps/*.[ch]))
SHELL_FILES = .ci/run test/cluster/ctl $(filter-out %.py,$(wildcard scripts/* test/cluster/*.sh))

.PHONY: build go-version command plugin variants generate install demo test test-mpis bench lint clean
.DELETE_ON_ERROR:

build: command $(LIB)/libcommprof.so plugin

go-version:
	@scripts/check-go

command: go-version
	CGO_ENABLED=0 go build -trimpath -o build/bin/commprof ./cmd/commprof

plugin: go-version $(LIB)/spank_commprof.so
	CGO_ENABLED=1 go build -trimpath -buildmode=c-shared -o build/obj/libcommprof-step.so ./spank
	install -C -m 644 build/obj/libcommprof-step.so $(LIB)/

$(LIB)/spank_commprof.so: $(wildcard spank/front/*)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(C_STRICT) -fPIC -shared -Wl,--version-script=spank/front/exports.map -o $@ spank/front/*.c -ldl

$(LIB)/libcommprof.so: $(PROBE_SOURCES) $(wildcard collector/probe/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(PROBE_SOURCES) $(PROBE_FLAGS)

# The probe as the tests also need it: under sanitizers, and for the other architecture.
VARIANTS := $(foreach name,address thread aarch64,build/variants/$(name)/libcommprof.so)
build/variants/address/%: VARIANT := $(CC) -g -fsanitize=address,undefined -fno-sanitize-recover=all
build/variants/thread/%: VARIANT := $(CC) -g -fsanitize=thread
build/variants/aarch64/%: VARIANT := aarch64-linux-gnu-gcc -O1
build/variants/%/libcommprof.so: $(PROBE_SOURCES) $(wildcard collector/probe/*.h)
	@mkdir -p $(@D)
	$(VARIANT) -o $@ $(PROBE_SOURCES) $(PROBE_FLAGS)

variants: $(VARIANTS) go-version
	go build -race -o build/variants/race/commprof ./cmd/commprof

build/obj/wrappers.c: $(GENERATOR) | go-version
	@mkdir -p $(@D)
	go run ./internal/generate wrappers > $@

generate: go-version
	go run ./internal/generate layout > collector/probe/layout_generated.h
	go run ./internal/generate options > spank/front/options_generated.h

install: build
	install -D -m 755 -t $(DESTDIR)$(PREFIX)/bin build/bin/commprof
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/commprof $(LIB)/*.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/commprof etc/*

demo: go-version
	@scripts/install-packages demo
	@$(MAKE) --no-print-directory --silent build
	@scripts/demo

test: go-version
	@scripts/install-packages test
	$(MAKE) --no-print-directory -j2 --output-sync build variants lint
	$(GO_TEST) $$(go list ./... | grep -v /test/e2e)
	$(GO_TEST) $(AS_ROOT) -parallel 4 ./test/e2e

test-mpis: go-version
	@scripts/install-packages test
	@scripts/install-mpis $(MPIS)
	$(MAKE) --no-print-directory -j2 build variants
	COMMPROF_TEST_MPIS=$(abspath $(MPIS)) go test -count=1 -timeout 40m -v ./test/probe

bench: go-version
	@scripts/install-packages bench
	@$(MAKE) --no-print-directory --silent build
	PEERS="$(PEERS)" go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./test/bench

lint: $(GOLANGCI)
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	$(GOLANGCI) run
	go run ./internal/generate layout | diff collector/probe/layout_generated.h -
	go run ./internal/generate options | diff spank/front/options_generated.h -
	clang-format --dry-run --Werror $(C_FILES)
	clang-tidy --quiet $(filter %.c,$(C_FILES)) -- $(C_STRICT) $$(pkg-config --cflags-only-I mpich | sed s/-I/-isystem/g)
	shellcheck --external-sources $(SHELL_FILES)
	pyflakes3 scripts/*.py test/apps/*.py
	mypy --strict --cache-dir=build/mypy scripts/*.py

$(GOLANGCI): | go-version
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

clean:
	rm -rf build dist
