# The tests, linters and benchmarks. The Makefile includes this.
.PHONY: test test-all test-suites test-patient test-mysql test-cluster test-guest test-mpis test-slurm-next test-xdmod test-packages
.PHONY: test-pythons chaos bench lint lint-go lint-c lint-scripts

MPIS ?= build/mpis
PYTHONS ?= build/pythons
MYSQL ?= build/mysql
NEXT_ROOT ?= /var/cache/commprof-trixie
SITE_ROOT ?= /var/cache/commprof-site
BENCH ?= .
JOBS ?= 200
SEED ?= 0
# `make lint` has the whole of go vet.
GO_TEST := go test -vet=off -count=1 -timeout 45m
AS_ROOT = $(shell [ $$(id -u) != 0 ] && command -v sudo >/dev/null && echo -exec sudo)
GOLANGCI := build/tools/golangci-lint
C_FILES = $(filter-out %_generated.h,$(wildcard probe/*.[ch] probe/*/*.[ch] local/starter/*.[ch] local/calibrator/*.[ch] regions/*.h spank/front/*.[ch] test/apps/*.[ch]))
SHELL_FILES = .ci/run test/cluster/ctl test/compatibility/record $(filter-out %.py,$(wildcard scripts/* etc/*.sh test/cluster/*.sh)) \
	$(shell grep -rl '^.!/bin/.*sh' packaging test/packages) $(addprefix test/guest/,ctl init obey start)

# Some tests are named here, and test-suites and test-cluster take all the others, so a new test is never left out.
PACKAGES = $(shell go list ./...)
UNITS = $(filter-out commprof/test/%,$(PACKAGES)) commprof/test/agreement commprof/test/compatibility commprof/test/manual
MAIN_JOB := ^TestJobs$$/^the_mail$$
# These of test/e2e mostly wait for daemons, and measure no time. The longest come first.
PATIENT := Faults LostAccounting Doctor JobIdentity Setup WhoIsMailed Hours Secrets NodesOneVersionBehind Recipes PolicyMail Summary Export
E2E = $(GO_TEST) $(AS_ROOT) -parallel 4 ./test/e2e

test: go-version
	@scripts/install-packages test
	$(MAKE) --no-print-directory -j2 --output-sync lint build
	$(GO_TEST) -race -p 3 $(UNITS)
	bash -o pipefail -c '$(E2E) -v -run "$$0" | awk "{ print } /no tests to run/ { exit 1 }"' '$(MAIN_JOB)'

test-all: go-version
	@scripts/install-packages test
	@scripts/install-papi build/papi
	@scripts/install-apptainer build/apptainer
	@scripts/install-mysql $(MYSQL)
	@scripts/install-suite build/suite
	$(MAKE) --no-print-directory -j2 --output-sync build variants
	$(MAKE) --no-print-directory -j1 --keep-going test-suites test-patient test-cluster test-guest

# One at a time: they measure time, and test/packages writes to build/. They drive other processes, where the race detector sees nothing.
test-suites:
	$(GO_TEST) -p 1 $(filter-out $(UNITS) commprof/test/e2e commprof/test/guest,$(PACKAGES))

test-patient:
	@$(MAKE) --no-print-directory -j4 --output-sync $(PATIENT:%=test-e2e-%) test-mysql

test-e2e-%:
	$(E2E) -race -run '^Test$*$$'

test-mysql:
	COMMPROF_TEST_MYSQL=$(abspath $(MYSQL)) $(GO_TEST) -race -p 1 ./store ./server/... ./xdmod/feed ./test/compatibility

test-cluster:
	$(E2E) -race -skip '$(subst $() ,|,$(MAIN_JOB) $(PATIENT:%=^Test%$$))'

test-guest:
	@scripts/install-packages guest
	@scripts/install-kernel build/kernel
	$(GO_TEST) ./test/guest

test-packages: package
	@scripts/install-packages test-packages
	$$([ $$(id -u) = 0 ] || echo sudo) env "PATH=$$PATH" COMMPROF_TEST_SITE=$(abspath $(SITE_ROOT)) go test -count=1 -timeout 60m -v -skip '^TestInstall' ./test/packages

test-mpis: go-version
	@scripts/install-packages test
	@scripts/install-mpis $(MPIS)
	$(MAKE) --no-print-directory -j2 build variants
	COMMPROF_TEST_MPIS=$(abspath $(MPIS)) go test -count=1 -timeout 40m -v ./test/probe ./test/tune ./analysis/tuning

test-pythons: go-version
	@scripts/install-pythons $(PYTHONS)
	COMMPROF_TEST_PYTHONS=$$(printf '%s:' $(abspath $(PYTHONS))/*/bin) $(GO_TEST) ./collector/python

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

lint: lint-go lint-c lint-scripts

lint-go: $(GOLANGCI)
	test -z "$$(gofmt -l . | tee /dev/stderr)"
	go vet ./...
	$(GOLANGCI) run
	go run ./probe/generate check

lint-c:
	clang-format --dry-run --Werror $(C_FILES)
	printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P "$$(nproc)" -I FILE \
		clang-tidy --quiet FILE -- $(C_STRICT) -Iregions -iquote probe -iquote local/starter $$(pkg-config --cflags-only-I mpich | sed s/-I/-isystem/g)

lint-scripts:
	shellcheck --external-sources $(SHELL_FILES)
	NODE_PATH=/usr/share/nodejs eslint -f unix report/html
	phpcs -q --standard=PSR12 --exclude=PSR1.Files.SideEffects,Generic.Files.LineLength xdmod test/xdmod
	for file in xdmod/*.php test/xdmod/*.php; do php -l $$file >/dev/null || exit; done
	pyflakes3 regions/*.py scripts/*.py test/apps/*.py
	mypy --strict --cache-dir=build/mypy regions/*.py scripts/*.py

$(GOLANGCI): | go-version
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
