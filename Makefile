# Every target does its own set-up, in .venv. It needs only Python 3.11+, Rust and make.

PYTHON ?= python3
BIN := .venv/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
PYTHON_SOURCES := $(shell find python -name '*.py' -o -name '*.pyi')
ask-python = $(BIN)/python -c 'import sysconfig; print(sysconfig.$(1))' 2>/dev/null

.PHONY: demo test unit lint bench cliffs sizes docs pictures fuzz soak release platforms install

demo: install
	$(BIN)/python examples/demo.py

# One process runs on each core, so BLAS threads would only spin against one another.
test: install unit
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --dist loadfile $(ARGS)

unit:
	cargo test --quiet --locked --workspace --exclude patternkit-bindings --lib

lint: install
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/*.rs
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m mypy.stubtest patternkit._native --allowlist .ci/stubtest-allowlist

bench: install
	$(BIN)/python -m benchmarks --wheel target/wheels/*.whl $(ARGS)

cliffs: install
	$(BIN)/python -m benchmarks.environments general target/wheels/*.whl
	.venv-bench/general/bin/python -m benchmarks.cliffs $(ARGS)

sizes: install
	$(BIN)/python -m benchmarks.sizes $(ARGS)

docs: install
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs/tools \
		--doctree-dir target/doctrees . target/docs

pictures: install
	$(BIN)/python -m docs.tools.pictures

# Needs `cargo install --locked cargo-fuzz`, and a Python with a shared library.
fuzz: private export PYO3_PYTHON = $(abspath $(BIN)/python)
fuzz: private export PYTHONPATH = $(CURDIR):$(shell $(call ask-python,get_path("purelib")))
fuzz: private export LD_LIBRARY_PATH = $(shell $(call ask-python,get_config_var("LIBDIR")))
fuzz: install
	$(BIN)/python -m tests.support.tampering fuzz/corpus/load
	cargo fuzz run --sanitizer none --release --debug-assertions load -- \
		-timeout=5 -rss_limit_mb=1024 -max_total_time=$(or $(SECONDS),300)

soak: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tests.soak $(or $(SECONDS),1800) $(ARGS)

release: .venv/.tools
	$(BIN)/pip install --quiet --group release
	PATH="$(abspath $(BIN)):$$PATH" .ci/release

platforms: private export PATH := $(abspath $(BIN)):$(PATH)
platforms: install
	$(BIN)/pip install --quiet --group release
	.ci/dependencies lowest target/wheels/*.whl
	.ci/dependencies newest target/wheels/*.whl
	.ci/arm

install: .venv/.installed

# Tests and the demo run against an installed wheel, as users' programs do.
.venv/.installed: .venv/.tools $(RUST_SOURCES) $(PYTHON_SOURCES)
	rm -rf target/wheels
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out target/wheels
	$(BIN)/pip install --quiet --force-reinstall --no-deps target/wheels/*.whl
	$(BIN)/pip install --quiet --no-warn-conflicts target/wheels/*.whl
	touch $@

.venv/.tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --group build --group test --group lint --group docs
	$(BIN)/pip install --quiet --no-deps --group demo-data
	touch $@
