# `make help` lists the targets. ARGS passes options on to `priolab run`, as in `make experiment-ii ARGS="--seed 2"`.

PRIOLAB := cargo run --release --locked --quiet --bin priolab --
EXPERIMENTS := experiment-i experiment-ii experiment-iii experiment-iv time-aware uneven-times coverage-study readings leaderboard
PUBLISHED := $(EXPERIMENTS) ci-study fast-study releases-study

# With PUBLIC_DATA set, the subjects of other studies join SIR's. docs/guides/data.md says where they come from.
SIR_DIRECTORY := $(or $(SIR_DATA),$(shell test -d data/sir && echo data/sir))
DATA := $(if $(PUBLIC_DATA),$(if $(SIR_DIRECTORY),--data "$(SIR_DIRECTORY)" \
	$(foreach set,fast aga modificare retecs ling coleman bertolino,\
		$(if $(shell test -d "$(PUBLIC_DATA)/$(set)" && echo found),--data "$(PUBLIC_DATA)/$(set)"))))
LING_DIRECTORY := $(if $(PUBLIC_DATA),$(PUBLIC_DATA)/ling,data/ling)
RELEASES_DIRECTORY := $(or $(RELEASES_DATA),data/sir-releases)
FAST_DIRECTORY := $(if $(PUBLIC_DATA),$(PUBLIC_DATA)/fast,data/fast)
FAST_MARKER := $(FAST_DIRECTORY)/time_v0/time-bbox.txt

measure = if [ "$$(uname)" = Linux ]; then $(PRIOLAB) measure $(1); \
	else echo "Coverage can be measured only on Linux; docs/guides/data.md says what runs without it."; fi

.PHONY: help build test test-python all ci-study fast-study releases-study tune example figures publish data data-releases bench fuzz $(EXPERIMENTS)

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-16s %s\n", $$1, $$2 }' Makefile

experiment-i: ## History-based study: VC against KP at five values of alpha
experiment-ii: ## History-based study: VC, CC and KP at five budgets
experiment-iii: ## History-based study: three kinds of suite
experiment-iv: ## History-based study: one, two and three coverage criteria
time-aware: ## Time-aware study: does knowing each test's time help?
uneven-times: ## The same question with simulated times of growing spread
coverage-study: ## Coverage study, reconstructed: statement, branch and FEP orders of small suites
readings: ## Test and rank variants of the first paper's techniques
leaderboard: ## Every technique on every kind of subject
$(EXPERIMENTS): build
	@$(PRIOLAB) run $@ $(DATA) $(ARGS)

ci-study: build ## CI study: eight schemes on 27 real projects, after `priolab fetch ling`
	@test -d "$(LING_DIRECTORY)" || { echo "There is no $(LING_DIRECTORY); run: target/release/priolab fetch ling"; exit 1; }
	@$(PRIOLAB) run ci-study --data "$(LING_DIRECTORY)" $(ARGS)

releases-study: build ## Releases study: does history help on flex, grep, gzip and sed? After `make data-releases`
	@test -d "$(RELEASES_DIRECTORY)" || { echo "There is no $(RELEASES_DIRECTORY); run: make data-releases"; exit 1; }
	@$(PRIOLAB) run releases-study --data "$(RELEASES_DIRECTORY)" $(ARGS)

fast-study: build ## Similarity study: FAST against seven baselines, after `priolab fetch fast`
	@test -f "$(FAST_MARKER)" || { echo "There is no $(FAST_MARKER); run: target/release/priolab fetch fast --to $(FAST_DIRECTORY)"; exit 1; }
	@$(PRIOLAB) run fast-study --data "$(FAST_DIRECTORY)" $(ARGS)

all: build ## All of the above, and an index page over them
	@if [ -d "$(RELEASES_DIRECTORY)" ]; then $(PRIOLAB) run releases-study --data "$(RELEASES_DIRECTORY)" $(ARGS); \
		else echo "releases-study is left out; for its data, run: make data-releases"; fi
	@if [ -d "$(LING_DIRECTORY)" ]; then $(PRIOLAB) run ci-study --data "$(LING_DIRECTORY)" $(ARGS); \
		else echo "ci-study is left out; for its data, run: target/release/priolab fetch ling"; fi
	@if [ -f "$(FAST_MARKER)" ]; then $(PRIOLAB) run fast-study --data "$(FAST_DIRECTORY)" $(ARGS); \
		else echo "fast-study is left out; for its data, run: target/release/priolab fetch fast --to $(FAST_DIRECTORY)"; fi
	@$(PRIOLAB) run $(EXPERIMENTS) $(DATA) $(ARGS)

tune: build ## Learn adaptive's constants again, and search the baselines' parameters; needs SIR and `priolab fetch ling`
	@cargo run --release --locked --quiet --example tune -- "$(SIR_DIRECTORY)" "$(LING_DIRECTORY)" \
		crates/techniques/src/kinds/learning/adaptive/tuned.toml
	@$(PRIOLAB) run experiments/tune-rivals.toml --data "$(SIR_DIRECTORY)" --data "$(LING_DIRECTORY)" $(ARGS)

example: build ## Measure the example C program, and run both studies on it; needs no data
	@rm -rf target/example && mkdir -p target && cp -R experiments/example target/example
	@cd target/example && $(CC) -o generate generate.c && ./generate
	@$(PRIOLAB) measure target/example/subject.toml --out data/example/sheet
	@$(PRIOLAB) run experiment-ii time-aware --data data/example --subjects sheet --out results/local/example $(ARGS)

figures: build ## Render the committed results, and the README's findings; needs no data
	@rm -rf target/committed && mkdir -p target/committed && cp -R $(addprefix results/,$(PUBLISHED)) target/committed
	@$(PRIOLAB) publish target/committed/* --to results --splice README.md

publish: build ## Copy a complete run on the real subjects into results/
	@$(PRIOLAB) publish $(addprefix results/local/,$(PUBLISHED)) --to results --splice README.md

data: build ## Download six of SIR's subjects into data/sir, and measure their coverage
	@$(PRIOLAB) fetch sir
	@$(call measure,data/sir --no-times)

data-releases: build ## Download SIR's flex, grep, gzip and sed into data/sir-releases, and measure each release
	@$(PRIOLAB) fetch sir-releases
	@$(call measure,data/sir-releases)

build: ## Build target/release/priolab
	@cargo build --release --locked

test: ## Run the tests that need no data; CONTRIBUTING.md says how to run the others
	cargo test --release --locked --workspace -- $(ARGS)

test-python: ## Install the Python package under target, and check it with ruff, mypy and pytest
	python3 -m venv target/python
	target/python/bin/pip install --quiet --disable-pip-version-check '.[test]'
	target/python/bin/ruff check python scripts
	target/python/bin/ruff format --check python scripts
	target/python/bin/mypy python/priolab python/examples scripts
	target/python/bin/python -m mypy.stubtest --mypy-config-file pyproject.toml priolab._core
	target/python/bin/pytest -rs

fuzz: ## Fuzz each parser for a minute; ARGS gives the seconds and then the targets, as in ARGS="300 junit lcov"
	@sh scripts/fuzz.sh $(ARGS)

bench: ## Time priolab beside plain implementations; ARGS names sections, as in docs/reference/performance.md
	@cargo bench --locked --quiet --workspace --bench $(if $(ARGS),speed -- $(ARGS),'*')
