# The two commands are `make demo` and `make test`. See README.md.
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# The folder that has slurm/spank.h, if the compiler does not find that by itself.
SLURM_INCLUDE ?=
PACKAGER ?= The commprof authors <commprof@example.org>
WERROR ?= -Werror
C_STRICT = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow $(WERROR)
SHARED := -fPIC -shared -fvisibility=hidden -Wl,-z,relro,-z,noexecstack
HARDENED := -fstack-protector-strong -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -Wl,-z,relro

LIB := build/lib/commprof
# A source tarball has no history, and names its commit in a file.
COMMIT := $(shell cat COMMIT 2>/dev/null || git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || echo unknown)
NFPM := build/tools/nfpm
SLURM_FLAGS := $(if $(SLURM_INCLUDE),-isystem '$(SLURM_INCLUDE)')
SLURM_RELEASE := $(shell packaging/slurm-release $(CC) $(SLURM_FLAGS))
FRONT := build/obj/spank_commprof-$(SLURM_RELEASE).so
ifneq ($(SLURM_INCLUDE),)
$(if $(wildcard $(SLURM_INCLUDE)/slurm/spank.h),,$(error SLURM_INCLUDE: there is no $(SLURM_INCLUDE)/slurm/spank.h))
endif
.PHONY: build go-version command plugin regions install demo stage package deb rpm tarball clean
.DELETE_ON_ERROR:

build: command $(LIB)/libcommprof.so $(LIB)/mpi-starter $(LIB)/mpi-calibrator $(LIB)/apptainer-env.sh $(LIB)/preload regions plugin

include probe/build.mk test/targets.mk

go-version:
	@scripts/check-go

command: go-version
	CGO_ENABLED=0 go build -trimpath -ldflags '-X commprof/internal/release.commit=$(COMMIT)' -o build/bin/commprof ./cmd/commprof

ifeq ($(SLURM_RELEASE),)
plugin:
	@echo "Slurm's headers are missing, so the plugin is left out. For it, install libslurm-dev or slurm-devel, or give SLURM_INCLUDE=DIR." >&2
else
plugin: go-version $(FRONT)
	CGO_ENABLED=0 go build -trimpath -o $(LIB)/commprof-step ./spank
	install -C -m 755 $(FRONT) $(LIB)/spank_commprof.so
endif

$(FRONT): $(wildcard spank/front/*)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(C_STRICT) $(SLURM_FLAGS) $(HARDENED) -fPIC -shared -Wl,--version-script=spank/front/exports.map -o $@ spank/front/*.c -ldl

$(LIB)/mpi-starter: $(wildcard local/starter/*)
$(LIB)/mpi-calibrator: $(wildcard local/calibrator/* local/starter/load.*) $(PROBE_FOR_CALIBRATOR)
$(LIB)/mpi-starter $(LIB)/mpi-calibrator:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(C_STRICT) $(HARDENED) -iquote probe -iquote local/starter -fPIE -pie -Wl,-z,now -o $@ $(filter %.c,$^) -ldl

$(LIB)/apptainer-env.sh: etc/apptainer-env.sh
	install -D -m 644 $< $@

$(LIB)/preload: $(wildcard packaging/preload/*) | go-version
	go run ./packaging/preload $@

regions:
	install -C -D -m 644 -t build/include regions/commprof.*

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
	packaging/tarball $(COMMIT)

demo: go-version
	@scripts/install-packages demo
	@$(MAKE) --no-print-directory --silent build
	@scripts/demo

$(NFPM): | go-version
	GOBIN=$(abspath $(@D)) go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

clean:
	rm -rf build dist
