# docs/performance.md describes the benchmark.

.PHONY: bench

# Sizes come from the functions that are deployed. CPU and memory need ones that run on this
# computer, which without the release's settings share the tests' compiled packages.
bench: functions ## Print the table of speed and cost; ARGS='-only planning' runs a part
	@$(MAKE) --no-print-directory functions FUNCTION_ARCH=$(notdir $(HOST)) FUNCTION_DIR=build/bench/functions \
		RELEASE= RELEASE_FLAGS= FUNCTION_FLAGS='-tags lambda.norpc' MAX_FUNCTION_BYTES=100000000 >/dev/null
	@$(OFFLINE) go run ./test/bench -release '$(FUNCTION_DIR)' -host build/bench/functions $(ARGS)
