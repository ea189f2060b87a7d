PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: report test lint derive docs bench faults reports install clean

report: install
	$(BIN)/hdverify report

test: lint
	$(BIN)/hdverify derive --check
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist worksteal tests properties

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

derive: install
	$(BIN)/hdverify derive

docs: install
	$(BIN)/python docs/make_reference.py

bench: install
	$(BIN)/pip install --quiet -c constraints.txt --editable ".[bench]" --config-settings editable_mode=strict
	$(BIN)/python -m benchmarks

faults: install
	$(BIN)/python -m benchmarks.faults

# The committed report.
reports: install
	$(BIN)/hdverify report --profile paper --out reports

$(VENV)/dependencies: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -c constraints.txt ".[dev,cluster]"
	touch $@

# A strict editable install is a tree of links, which mypy can follow. A new file needs a new
# link, and adding or removing one changes the date of its folder.
$(VENV)/links: $(VENV)/dependencies $(shell find verify solvers properties -type d -not -name __pycache__)
	$(BIN)/pip install --quiet --no-deps --editable . --config-settings editable_mode=strict
	touch $@

install: $(VENV)/links

clean:
	rm -rf $(VENV) build dist *.egg-info
