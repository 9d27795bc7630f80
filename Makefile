# The two commands are `make demo` and `make test`. See README.md.
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
MPIS ?= build/mpis
MYSQL ?= build/mysql
NEXT_ROOT ?= /var/cache/commprof-trixie
SITE_ROOT ?= /var/cache/commprof-site
BENCH ?= .
JOBS ?= 200
SEED ?= 0
# The folder that has slurm/spank.h, if the compiler does not find that by itself.
SLURM_INCLUDE ?=
PACKAGER ?= The commprof authors <commprof@example.org>
WERROR ?= -Werror
C_STRICT = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow $(WERROR)
SHARED := -fPIC -shared -fvisibility=hidden -Wl,-z,relro,-z,noexecstack
HARDENED := -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -Wl,-z,relro

LIB := build/lib/commprof
PROBE_SOURCES := $(wildcard collector/probe/*.c) build/obj/wrappers.c
# No stack protector or fortified calls: they cost time on every call and raise the glibc floor.
PROBE_FLAGS = $(C_STRICT) $(SHARED) -Icollector/probe -fno-stack-protector -U_FORTIFY_SOURCE -fno-plt \
	-Wl,-z,now,-z,nodelete -Wl,--no-as-needed -l:libdl.so.2 -Wl,--as-needed
GENERATOR := $(wildcard internal/generate/*.go collector/probe/calls/* collector/probe/allow/*)
GO_TEST := go test -race -count=1 -p 1 -timeout 45m
AS_ROOT = $(shell [ $$(id -u) != 0 ] && command -v sudo >/dev/null && echo -exec sudo)
GOLANGCI := build/tools/golangci-lint
NFPM := build/tools/nfpm
SLURM_FLAGS := $(if $(SLURM_INCLUDE),-isystem '$(SLURM_INCLUDE)')
SLURM_RELEASE := $(shell packaging/slurm-release $(CC) $(SLURM_FLAGS))
FRONT := build/obj/spank_commprof-$(SLURM_RELEASE).so
ifneq ($(SLURM_INCLUDE),)
$(if $(wildcard $(SLURM_INCLUDE)/slurm/spank.h),,$(error SLURM_INCLUDE: there is no $(SLURM_INCLUDE)/slurm/spank.h))
endif
C_FILES = $(filter-out %_generated.h,$(wildcard collector/probe/*.[ch] collector/starter/*.[ch] collector/calibrator/*.[ch] regions/*.h spank/front/*.[ch] test/apps/*.[ch]))
SHELL_FILES = .ci/run test/cluster/ctl test/compatibility/record $(filter-out %.py,$(wildcard scripts/* test/cluster/*.sh)) \
	$(shell grep -rl '^.!/bin/.*sh' packaging test/packages)

.PHONY: build go-version command plugin regions variants generate install demo test test-mpis test-slurm-next test-xdmod chaos bench lint clean
.PHONY: stage package deb rpm tarball test-packages
.DELETE_ON_ERROR:

build: command $(LIB)/libcommprof.so $(LIB)/mpi-starter $(LIB)/mpi-calibrator $(LIB)/container.preload regions plugin

go-version:
	@scripts/check-go

command: go-version
	CGO_ENABLED=0 go build -trimpath -o build/bin/commprof ./cmd/commprof

ifeq ($(SLURM_RELEASE),)
plugin:
	@echo "Slurm's headers are missing, so the plugin is left out. For it, install libslurm-dev or slurm-devel, or give SLURM_INCLUDE=DIR." >&2
else
plugin: go-version $(FRONT)
	CGO_ENABLED=1 go build -trimpath -buildmode=c-shared -o build/obj/libcommprof-step.so ./spank
	install -C -D -m 644 -t $(LIB) build/obj/libcommprof-step.so
	install -C -m 755 $(FRONT) $(LIB)/spank_commprof.so
endif

$(FRONT): $(wildcard spank/front/*)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(C_STRICT) $(SLURM_FLAGS) $(HARDENED) -fPIC -shared -Wl,--version-script=spank/front/exports.map -o $@ spank/front/*.c -ldl

$(LIB)/libcommprof.so: $(PROBE_SOURCES) $(wildcard collector/probe/*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(PROBE_SOURCES) $(PROBE_FLAGS)

$(LIB)/mpi-starter: $(wildcard collector/starter/*)
$(LIB)/mpi-calibrator: $(wildcard collector/calibrator/* collector/starter/load.* collector/probe/abi.* collector/probe/symbols.*)
$(LIB)/mpi-starter $(LIB)/mpi-calibrator:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(C_STRICT) $(HARDENED) -iquote collector/probe -iquote collector/starter -fPIE -pie -Wl,-z,now -o $@ $(filter %.c,$^) -ldl

$(LIB)/container.preload: etc/container.preload
	install -D -m 644 $< $@

regions:
	install -C -D -m 644 -t build/include regions/commprof.*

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
	go run ./internal/generate trace > collector/probe/trace_generated.h
	go run ./internal/generate options > spank/front/options_generated.h

# A warning from a site's own compiler is no reason to stop.
install stage: WERROR :=
install stage deb tarball: export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)
install stage deb: export SLURM_RELEASE := $(SLURM_RELEASE)
install: export PREFIX := $(PREFIX)
deb: export PACKAGER := $(PACKAGER)

install: build
	@packaging/install

stage: build
	$(if $(SLURM_RELEASE),,$(error The packages need Slurm's headers))
	$(if $(DESTDIR),,$(error This needs DESTDIR))
	@PREFIX=/usr packaging/install >/dev/null
	@packaging/stage

package: go-version
	@scripts/install-packages package$(if $(SLURM_RELEASE),, && scripts/install-packages headers)
	@mkdir -p dist/older && find dist -maxdepth 1 -type f ! -name "*[-_]$$(cat internal/release/VERSION)[-_.]*" -exec mv -t dist/older {} + && rmdir --ignore-fail-on-non-empty dist/older
	@$(MAKE) --no-print-directory --silent deb rpm

deb: $(NFPM)
	rm -rf build/stage
	$(MAKE) --no-print-directory stage DESTDIR=build/stage
	packaging/deb/build $(NFPM) build/stage

rpm: tarball
	packaging/rpm/build $(if $(SLURM_INCLUDE),--define 'slurm_include $(abspath $(SLURM_INCLUDE))')

tarball: go-version
	packaging/tarball

demo: go-version
	@scripts/install-packages demo
	@$(MAKE) --no-print-directory --silent build
	@scripts/demo

test: go-version
	@scripts/install-packages test
	@scripts/install-papi build/papi
	@scripts/install-apptainer build/apptainer
	@scripts/install-mysql $(MYSQL)
	$(MAKE) --no-print-directory -j2 --output-sync build variants lint
	$(GO_TEST) $$(go list ./... | grep -v /test/e2e)
	COMMPROF_TEST_MYSQL=$(abspath $(MYSQL)) $(GO_TEST) ./internal/store ./internal/server ./xdmod/feed ./test/compatibility
	$(GO_TEST) $(AS_ROOT) -parallel 4 ./test/e2e

test-packages: package
	@scripts/install-packages test-packages
	$$([ $$(id -u) = 0 ] || echo sudo) env "PATH=$$PATH" COMMPROF_TEST_SITE=$(abspath $(SITE_ROOT)) go test -count=1 -timeout 60m -v -skip '^TestInstall' ./test/packages

test-mpis: go-version
	@scripts/install-packages test
	@scripts/install-mpis $(MPIS)
	$(MAKE) --no-print-directory -j2 build variants
	COMMPROF_TEST_MPIS=$(abspath $(MPIS)) go test -count=1 -timeout 40m -v ./test/probe ./test/tune ./internal/analysis/tuning

test-slurm-next: go-version
	@scripts/install-packages roots
	@scripts/install-apptainer build/apptainer
	@scripts/test-slurm-next $(NEXT_ROOT) '$(value RUN)'

test-xdmod: go-version
ifndef XDMOD_HOME
	@echo 'This needs XDMOD_HOME=DIR: the prefix of a throwaway Open XDMoD 11, or / for its RPM, with its database running,' >&2
	@echo 'php and mysql on the PATH, and one resource, named commprof-test. Its jobs are deleted. See docs/xdmod.md.' >&2
	@exit 2
endif
	@scripts/install-packages test
	@$(MAKE) --no-print-directory --silent build
	XDMOD_HOME=$(abspath $(XDMOD_HOME)) go test -count=1 -timeout 20m -v ./test/xdmod

chaos: go-version
	@scripts/install-packages test
	@$(MAKE) --no-print-directory --silent build
	@go test -C test/chaos $(AS_ROOT) -timeout 0 -run TestChaos -jobs $(JOBS) -seed $(SEED)

bench: go-version
	@scripts/install-packages bench
	@$(MAKE) --no-print-directory --silent build
	PEERS="$(PEERS)" go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h ./test/bench

lint: $(GOLANGCI)
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	$(GOLANGCI) run
	go run ./internal/generate layout | diff collector/probe/layout_generated.h -
	go run ./internal/generate trace | diff collector/probe/trace_generated.h -
	go run ./internal/generate options | diff spank/front/options_generated.h -
	clang-format --dry-run --Werror $(C_FILES)
	clang-tidy --quiet $(filter %.c,$(C_FILES)) -- $(C_STRICT) -Iregions -iquote collector/probe -iquote collector/starter $$(pkg-config --cflags-only-I mpich | sed s/-I/-isystem/g)
	shellcheck --external-sources $(SHELL_FILES)
	NODE_PATH=/usr/share/nodejs eslint -f unix report/html
	phpcs -q --standard=PSR12 --exclude=PSR1.Files.SideEffects,Generic.Files.LineLength xdmod test/xdmod
	for file in xdmod/*.php test/xdmod/*.php; do php -l $$file >/dev/null || exit; done
	pyflakes3 regions/*.py scripts/*.py test/apps/*.py
	mypy --strict --cache-dir=build/mypy regions/*.py scripts/*.py

$(GOLANGCI): | go-version
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(NFPM): | go-version
	GOBIN=$(abspath $(@D)) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

clean:
	rm -rf build dist
