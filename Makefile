# Every target does its own set-up, in .venv. It needs only Python 3.11+, Rust and make.

PYTHON ?= python3
BIN := .venv/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
PYTHON_SOURCES := $(shell find python -name '*.py' -o -name '*.pyi')

.PHONY: demo test lint bench install

demo: install
	$(BIN)/python examples/demo.py

test: install
	$(BIN)/python -m pytest $(ARGS)

lint: install
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --all-targets -- -D warnings
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

bench: install
	$(BIN)/python -m benchmarks --wheel target/wheels/*.whl $(ARGS)

install: .venv/.installed

# Tests and the demo run against an installed wheel, as users' programs do.
.venv/.installed: .venv/.tools $(RUST_SOURCES) $(PYTHON_SOURCES)
	rm -rf target/wheels
	$(BIN)/maturin build --release --locked --interpreter $(BIN)/python --out target/wheels
	$(BIN)/pip install --quiet --force-reinstall --no-deps target/wheels/*.whl
	$(BIN)/pip install --quiet target/wheels/*.whl
	touch $@

.venv/.tools: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --group build --group test --group lint
	$(BIN)/pip install --quiet --no-deps --group demo-data
	touch $@
