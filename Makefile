# Everything that these targets download or generate goes under .cache.

PYTHON     ?= python3
MICROMAMBA ?= micromamba
CONDA_FORGE = $(MICROMAMBA) create --yes --quiet --override-channels --channel conda-forge

export CGO_ENABLED = 0

MODULES   = $(patsubst %/go.mod,%,$(shell find . -name '.?*' -prune -o -name go.mod -not -path './tools/*' -print))
PLATFORMS ?= $(foreach os,linux darwin windows,$(os)/amd64 $(os)/arm64)
TEST_DEPS = .cache/venv/oracle/ready .cache/tpch/sf0.01 .cache/tpcds/sf0.01
LINTERS   = .cache/venv/lint/bin
WEED      = .cache/seaweedfs/bin/weed
FFMPEG    = .cache/ffmpeg/bin/ffmpeg

.PHONY: build wheel release test-package test test-go test-python test-race test-s3 test-jvm test-models test-ray test-browser test-all test-arm64 test-long lint lint-go lint-python generate pins check-generated cross bench

# The tags make the program smaller and quicker to start. They leave out Arrow's own JSON library, and a debugging page of
# gRPC whose templates would keep every unused method.
build:
	go build -tags grpcnotrace,arrow_json_stdlib -o bin/tailrace ./cmd/tailrace

# For another platform, set GOOS and GOARCH.
wheel:
	$(PYTHON) -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist .

# Replaces dist with an archive and a wheel for each of PLATFORMS, and their checksums.
release: .cache/venv/release/ready
	.cache/venv/release/bin/python tools/release.py $(PLATFORMS)

test: test-go test-python

test-go: $(TEST_DEPS)
	go test -timeout 30m ./...

test-python: build $(TEST_DEPS) .cache/venv/python/ready
	.cache/venv/python/bin/python -m pytest

# The race detector needs cgo, and so a C compiler. It makes tests ten times slower, so it takes the packages
# that share memory between goroutines, and the queries that run every operator in parallel and spill.
RACY = . ./sqldriver $(addprefix ./internal/,cluster/link cluster/worker engine function/transfer memory operator/scan operator/stream pipeline profile row wire)
test-race: $(TEST_DEPS)
	CGO_ENABLED=1 go test -race $(RACY)
	CGO_ENABLED=1 go test -race ./internal/sqltest -run 'Corpus/^(aggregates|spilled_joins|spilling)$$/(four-threads|forced-spill)|QueriesShareASmallPool'
	CGO_ENABLED=1 go test -race ./internal/cluster -run 'KillingANode$$/in_a_map|AStream|ATaskThat|AMapOver|ALimit|AReader|Decoding|BadRows|AUsers'

# The tests that need a real S3 server have S3Server in their names, and start their own.
test-s3: $(TEST_DEPS) $(WEED)
	TAILRACE_WEED="$(CURDIR)/$(WEED)" go test -run S3Server $$(grep -rl --include="*_test.go" "func Test.*S3Server" cmd internal *.go | xargs -n 1 dirname | sort -u | sed "s|^|./|")

# SystemDS and Spark need Java 17 or later.
test-jvm: build .cache/venv/jvm/ready
	.cache/venv/jvm/bin/python -m pytest python/tests/jvm

# These install the package, and so need a package index.
test-package: .cache/venv/python/ready
	TAILRACE_PACKAGE=1 .cache/venv/python/bin/python -m pytest python/tests/test_package.py

# PyPI's wheels would load the system's C++ library, which may be too old for conda-forge's PyTorch.
test-models: build .cache/venv/models/ready $(FFMPEG)
	PATH="$(CURDIR)/$(dir $(FFMPEG)):$$PATH" LD_LIBRARY_PATH="$(CURDIR)/.cache/venv/models/lib" \
		.cache/venv/models/bin/python -m pytest python/tests/models

# These start Ray on 127.0.0.1, and run the SQL tests on it too.
test-ray: build $(TEST_DEPS) .cache/venv/ray/ready
	.cache/venv/ray/bin/python -m pytest python/tests/cluster

# These need chromium on PATH. One of them watches a query on Ray.
test-browser: build .cache/tpcds/sf0.01 .cache/venv/ray/browser
	.cache/venv/ray/bin/python -m pytest python/tests/browser

test-all: test test-race test-s3 test-package test-jvm test-models test-ray test-browser

# This needs QEMU's emulator of arm64 programs, which Debian has in qemu-user-static. Emulation is slow, so SQL runs in one setting.
QEMU ?= qemu-aarch64-static
ON_ARM64 = GOOS=linux GOARCH=arm64 go test -trimpath -timeout 1h -exec $(QEMU)
test-arm64: $(TEST_DEPS)
	$(ON_ARM64) $(sort $(dir $(shell find ./internal -name '*.s'))) $(addprefix ./internal/function/,builtin cast image/raster)
	$(ON_ARM64) ./internal/sqltest -run 'Corpus//default|Examples$$/default|FunctionsOnRandomValues|TPCH$$/default'

test-long: test-arm64 build $(TEST_DEPS) .cache/venv/python/ready .cache/venv/ray/ready .cache/tpch/sf1 .cache/tpch/sf10 .cache/tpcds/sf1
	TAILRACE_LONG=1 go test -timeout 2h ./...
	TAILRACE_LONG=1 .cache/venv/python/bin/python -m pytest
	TAILRACE_LONG=1 .cache/venv/ray/bin/python -m pytest python/tests/cluster

lint: lint-go lint-python

lint-go: .cache/bin/golangci-lint
	for module in $(MODULES); do (cd $$module && "$(CURDIR)/$<" run ./...) || exit; done

lint-python: .cache/venv/lint/ready
	$(LINTERS)/ruff check
	$(LINTERS)/ruff format --check
	$(LINTERS)/mypy

generate:
	go generate ./...

# Adds new names to the files under api. It refuses to take one away.
pins: .cache/venv/python/ready
	TAILRACE_PIN=1 go test -run Pinned ./cmd/tailrace ./internal/compatibility ./internal/dashboard
	TAILRACE_PIN=1 .cache/venv/python/bin/python -m pytest python/tests/test_pinned.py

# Compares checksums, not the commit, so that it also works with uncommitted changes.
CHECKSUMS = find . -name '.?*' -prune -o \( -name '*.go' -o -name '*.s' -o -name functions.md \) -exec cksum {} + | sort -k 3
check-generated:
	@mkdir -p .cache && $(CHECKSUMS) > .cache/checksums
	$(MAKE) generate
	@$(CHECKSUMS) | diff .cache/checksums - || { echo 'These generated files were stale: commit them as they are now.'; exit 1; }

cross:
	for platform in $(PLATFORMS); do GOOS=$${platform%/*} GOARCH=$${platform#*/} go build ./... || exit; done

# For the options, run: make bench ARGS=--help
SCALE ?= 1
bench: build .cache/venv/peers/ready .cache/venv/models/ready .cache/tpch/sf$(SCALE) $(WEED)
	go build -o .cache/bin/ ./bench/ceilings ./bench/slows3
	PYTHONPATH=python TAILRACE_BINARY="$(CURDIR)/bin/tailrace" .cache/venv/peers/bin/python -m bench --scale $(SCALE) $(ARGS)

# A Python environment for each list of requirements. "ready" is written last,
# so an interrupted installation starts again.
.PRECIOUS: .cache/venv/%/ready
.cache/venv/%/ready: tools/requirements/%.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# PyTorch comes from conda-forge, whose build for CPUs is a fraction of the size of PyPI's.
.cache/venv/models/ready: tools/requirements/models.txt
	rm -rf $(@D)
	$(CONDA_FORGE) --prefix "$(CURDIR)/$(@D)" python=3.11 pip pytorch-cpu 'torchvision=*=cpu*'
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

.cache/venv/ray/browser: tools/requirements/browser.txt .cache/venv/ray/ready
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

.cache/tpch/sf%: | .cache/venv/tpch/ready
	.cache/venv/tpch/bin/python -m bench.generate tpch $* $@

.cache/tpcds/sf%: | .cache/venv/tpch/ready
	.cache/venv/tpch/bin/python -m bench.generate tpcds $* $@

.cache/h2o/sf%: | .cache/venv/oracle/ready
	.cache/venv/oracle/bin/python -m bench.generate h2o $* $@

.cache/clicks/sf%: | .cache/venv/oracle/ready
	.cache/venv/oracle/bin/python -m bench.generate clicks $* $@

# SeaweedFS, as the S3 server. To use one that is installed already, link its weed here.
$(WEED):
	$(CONDA_FORGE) --prefix "$(CURDIR)/.cache/seaweedfs" seaweedfs=4.18

$(FFMPEG):
	$(CONDA_FORGE) --prefix "$(CURDIR)/.cache/ffmpeg" ffmpeg

.cache/bin/golangci-lint: tools/go.mod
	nice go -C tools build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	touch $@
