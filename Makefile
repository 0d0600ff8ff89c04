# Each target makes the virtual environment that it needs, from nothing but Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
# Most modules are never imported, and Python compiles the others when they are.
INSTALL := $(BIN)/python -m pip install --no-compile --quiet --disable-pip-version-check -c constraints.txt

.PHONY: run test quick lint bench image-check reference constraints

run: .venv/installed
	$(BIN)/pukeko compile
	$(BIN)/pukeko serve $(ARGS)

test: .venv/installed-for-tests
	$(BIN)/pukeko compile
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

# Files, model forms and evaluation: the tests to run between edits.
quick: .venv/installed-for-tests
	$(BIN)/pukeko compile
	$(BIN)/pytest -q -n 2 --dist loadfile tests/table tests/io tests/features tests/models tests/evaluation $(ARGS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-for-tests
	$(BIN)/pukeko compile
	$(BIN)/python -m bench $(ARGS)

# Carries out the Dockerfile without Docker, and tries the result. docs/deployment.md has its needs.
image-check: .venv/installed-for-tests
	$(BIN)/python -m tests.image.build .image
	unshare --net $(BIN)/python -m tests.image.check .image

reference: .venv/installed-for-tests
	$(BIN)/python -m tests.docs.reference

# Pins what is installed. `--exclude-editable` keeps this checkout's path out of the file.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pukeko needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

.venv/installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[test]'
	@touch $@ .venv/installed
