PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Nothing that make starts can reach AWS. Whatever starts the emulator points the endpoint at it.
export AWS_ACCESS_KEY_ID := test
export AWS_SECRET_ACCESS_KEY := test
export AWS_DEFAULT_REGION := us-east-1
export AWS_ENDPOINT_URL := http://127.0.0.1:9
export AWS_EC2_METADATA_DISABLED := true
# The tests start Python hundreds of times. Without kept bytecode, each start compiles the source again.
unexport PYTHONDONTWRITEBYTECODE

# A quick set of tests that reaches every dependency.
QUICK_TESTS := tests/values tests/core/test_codec.py tests/core/test_cron.py tests/cli/test_commands.py \
	tests/cli/test_mistakes.py tests/intake/test_readers.py tests/intake/test_workbooks.py \
	tests/intake/test_scripts.py tests/web/test_calls.py tests/web/test_reads.py tests/deploy/test_front.py \
	tests/deploy/test_config.py tests/simulation/test_scenarios.py tests/test_tracing.py \
	tests/postgres/test_tables.py
# Before 2.14, Pydantic itself cannot make a schema for a `Secret[int]` with a default.
OLDEST_TESTS := $(QUICK_TESTS) --deselect "tests/values/test_outside.py::test_the_schema_and_the_handler_agree[8]"

.PHONY: demo demo-aws test test-oldest test-newest lint docs soak bench

demo: $(VENV)/.installed
	@PATH="$(abspath $(BIN)):$$PATH" sh scripts/demo.sh

demo-aws: $(VENV)/.developed
	@$(BIN)/python -m scripts.demo_aws

test: $(VENV)/.developed
	$(BIN)/pytest -q -n 4 --dist loadgroup

# The quick set, with each dependency at its minimum in pyproject.toml.
test-oldest: $(VENV)/.developed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-oldest
	$(BIN)/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --compile-bytecode \
		--all-extras --requirements pyproject.toml --requirements requirements-oldest.txt --editable .
	@# The web tests import it. With its own dependencies it would raise greenlet above our minimum.
	$(BIN)/uv pip install --quiet --python .venv-oldest --no-deps --constraints requirements-dev.txt playwright pyee
	.venv-oldest/bin/pytest -q -n 2 -m "not xdist_group" $(OLDEST_TESTS)

# The quick set, with each dependency at its newest version, as users install it. Pins would hide what that breaks.
test-newest: $(VENV)/.developed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-newest
	sed 's/[=>]=.*//' requirements-oldest.txt | $(BIN)/uv pip install --quiet --python .venv-newest --upgrade \
		--compile-bytecode --requirements - --editable ".[all]" playwright
	.venv-newest/bin/pytest -q -n 2 -m "not xdist_group" $(QUICK_TESTS)

lint: $(VENV)/.developed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@# The variable keeps it from looking for a newer release.
	PYRIGHT_PYTHON_IGNORE_WARNINGS=1 $(BIN)/pyright --pythonpath $(BIN)/python

docs: $(VENV)/.documented
	$(BIN)/mkdocs build --strict
	@echo "Built site/. To read and search it: $(BIN)/python -m http.server --bind 127.0.0.1 --directory site"

soak: $(VENV)/.developed
	$(BIN)/python -m scripts.soak

bench: $(VENV)/.developed
	$(BIN)/python -m benchmarks

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.developed: $(VENV)/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@

$(VENV)/.documented: $(VENV)/.developed requirements-docs.txt
	$(BIN)/pip install --quiet --requirement requirements-docs.txt
	@touch $@
