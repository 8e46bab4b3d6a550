GO ?= go
GOLANGCI_LINT ?= golangci-lint

# RACE=1 turns on the race detector, which needs a C compiler.
RACE ?=
# Scenarios mostly wait, so more of them run at once than there are cores.
PARALLEL ?= 8
# So do the unit tests of many packages.
PACKAGES_AT_ONCE ?= 3

# The scenarios run a binary, which Go's test cache cannot see. .ci/run does the vetting.
TEST = $(GO) test $(if $(RACE),-race) -vet=off -count=1 -parallel $(PARALLEL) -timeout 30m

# The folders of scenarios run side by side, with one binary. PARALLEL limits them all together; see test/internal/slot.
SCENARIOS = $(addprefix reseek/test/,auth console delivery demo destinations manual monitoring operate outages recovery requests setup storage)
TEST_BINARY = bin/test$(if $(RACE),-race)/reseek
SHARED = RESEEK_TEST_BINARY='$(CURDIR)/$(TEST_BINARY)' RESEEK_TEST_SLOTS='$(CURDIR)/bin/slots'
TEST_SCENARIOS = $(TEST) -p $(words $(SCENARIOS)) $(SCENARIOS)
NO_KAFKA = RESEEK_TEST_KAFKA= RESEEK_TEST_BROKERS=

.PHONY: build demo dist test test-binary test-scenarios test-units test-standard test-kafka test-interop test-install test-upgrade
.PHONY: simulate mutants fuzz chaos bench lint

build:
	$(GO) build -buildvcs=auto -o reseek ./cmd/reseek

demo: build
	./reseek demo

# Archives, .deb packages and checksums; see docs/deploying.md.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	rm -rf dist
	$(GO) run ./cmd/reseek/packaging -platforms '$(PLATFORMS)' -o dist

# These drive code that starts no goroutine, and take ten times as long under the race detector.
SEQUENTIAL = reseek/connector/internal/dispatch reseek/connector/internal/simulation

# Unit tests, and the scenarios against an in-process broker. The unit tests run while the scenarios wait.
# Building the binary first keeps the two from each compiling the same packages.
test: test-binary
	@$(MAKE) --no-print-directory --keep-going --jobs=2 test-scenarios test-units

# Leaving out what only a debugger reads shortens the link.
test-binary:
	$(GO) build $(if $(RACE),-race) -buildvcs=false -ldflags=-w -o $(TEST_BINARY) ./cmd/reseek

# The race detector leaves no time to spare for more tests at once.
test-scenarios test-units: PARALLEL = $(if $(RACE),8,12)
test-scenarios: test-binary
	$(NO_KAFKA) $(SHARED) $(TEST_SCENARIOS)

test-units: test-binary
	@$(NO_KAFKA) $(SHARED) $(TEST) -p $(PACKAGES_AT_ONCE) $(filter-out $(SCENARIOS) $(if $(RACE),$(SEQUENTIAL)),$(shell $(GO) list ./...))
	$(if $(RACE),$(GO) test -vet=off -count=1 $(SEQUENTIAL))

# The same scenarios with http.client: standard. The HTTP sink's own tests take both paths by themselves.
test-standard: PARALLEL = 12
test-standard: test-binary
	RESEEK_TEST_HTTP_CLIENT=standard $(NO_KAFKA) $(SHARED) $(TEST_SCENARIOS)

# The scenarios against Apache Kafka. Needs kcat, and either Java 17 and Maven or the addresses of running brokers
# in RESEEK_TEST_BROKERS. The other packages of test/ come after them, one at a time, since test/load needs the whole machine.
test-kafka: test-binary
	RESEEK_TEST_KAFKA=1 $(SHARED) $(GO) run ./test/internal/withkafka $(TEST_SCENARIOS)
	@RESEEK_TEST_KAFKA=1 RESEEK_TEST_INTEROP= $(SHARED) $(TEST) -p 1 $(filter-out $(SCENARIOS),$(shell $(GO) list ./test/...))

# reseek beside other people's programs: older Kafka releases, a schema registry, serializers, nginx and the recipes' servers.
# Needs Java 17, Maven, Python 3 with venv, nginx, PostgreSQL, influxd and clickhouse-server. Most of these tests keep a JVM busy, so few run at once.
test-interop: PARALLEL = 3
test-interop:
	RESEEK_TEST_INTEROP=1 $(NO_KAFKA) $(TEST) ./test/interop

# Installs from the archive, the .deb, a clone and the Dockerfile's commands, and delivers
# a record with each. Needs git, and for the .deb, dpkg.
test-install:
	RESEEK_TEST_INSTALL=1 $(TEST) ./test/install

# Upgrades from the last release without backlogs, and rolls back to it, on Apache Kafka.
# That release is built from the repository's history, so a shallow clone will not do.
EARLIER = c7edf7a3a6adae062a74278a43d6cfdb1725be55
bin/reseek-$(EARLIER):
	@git cat-file -e $(EARLIER) || { echo 'this clone lacks commit $(EARLIER); run git fetch --unshallow' >&2; exit 1; }
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(EARLIER) | tar -x -C "$$source" && \
		$(GO) build -C "$$source" -buildvcs=false -o '$(CURDIR)/$@' ./cmd/reseek

test-upgrade: bin/reseek-$(EARLIER)
	RESEEK_TEST_KAFKA=1 RESEEK_TEST_EARLIER='$(CURDIR)/$<' $(TEST) -run '^TestUpgrade' ./test/storage

# make test runs 3,000 schedules of the simulation.
SCHEDULES ?= 250000
simulate:
	$(GO) test -count=1 -timeout 0 -v -run PromisesHold ./connector/internal/simulation -schedules $(SCHEDULES)

# Breaks each rule of the core in turn, and says which of the simulation's checks noticed.
mutants:
	$(GO) test -count=1 -timeout 1h -v -run EachBrokenRule ./connector/internal/simulation -mutants

# Go fuzzes one target at a time.
FUZZTIME ?= 20s
fuzz:
	grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | while IFS=': ' read -r file _ target; do \
		$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")" </dev/null || exit 1; \
	done

# 1,000,000 records through 200 faults, on three brokers and three instances; about
# 15 minutes. CHAOS takes flags, such as CHAOS='-seed 7 -records 50000 -faults 20'.
chaos:
	$(GO) run ./test/chaos $(CHAOS)

# reseek beside a bare Go loop and its peers, on Apache Kafka; see docs/performance.md.
# BENCH takes flags, such as BENCH='-cases single -sinks reseek,baseline -rounds 1'.
bench:
	$(GO) run ./test/bench $(BENCH)

lint:
	$(GOLANGCI_LINT) run --allow-parallel-runners ./...
