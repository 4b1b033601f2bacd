PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KERNEL := $(shell find kernel -type f)
STUB := $(BIN)/python -m nanobind.stubgen -q -m tokkit._kernel -O build && grep -v source_checksum build/_kernel.pyi
DEMO := build/demo

.PHONY: demo test test-hub test-ray lint format docs clean

demo: $(VENV)/.demo  ## Train four tokenizers on the bundled text and cross-check each
	@for algorithm in bpe bbpe wordpiece unigram; do \
		$(BIN)/tokkit train $$algorithm fixtures/corpus.txt --vocab-size 1500 -o $(DEMO)/$$algorithm.tokkit && \
		$(BIN)/tokkit check $(DEMO)/$$algorithm.tokkit || exit; \
	done

test: $(VENV)/.test  ## Every test that needs no download and no Ray
	$(BIN)/pytest -n auto -m "not hub and not torch and not ray" $(ARGS)

test-hub: $(VENV)/.test  ## The tests on published tokenizers, from the Hugging Face Hub
	$(BIN)/pytest -n auto -m "hub and not torch" $(ARGS)

test-ray: $(VENV)/.test  ## Alone, since Ray's start-up times out on a busy machine
	$(BIN)/pytest -m ray $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(STUB) | diff tokkit/_kernel.pyi -
	$(BIN)/mypy
	PYTHONPATH=.:plugins $(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(filter %.cpp %.hpp,$(KERNEL))

format: $(VENV)/.test
	$(STUB) > tokkit/_kernel.pyi
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(filter %.cpp %.hpp,$(KERNEL))
	$(BIN)/python scripts/api_reference.py

docs: $(VENV)/.docs  ## The manual as a site, in build/docs
	$(BIN)/python -m mkdocs build

clean:
	rm -rf build $(VENV)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# tokenizers 1.0 has no trainers, so the demo takes 0.23.
$(VENV)/.demo: pyproject.toml $(KERNEL) | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[tiktoken]" "tokenizers<0.24"
	touch $@

$(VENV)/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[docs]"
	touch $@

$(VENV)/.test: pyproject.toml $(KERNEL) | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[all,test,lint,docs]"
	touch $@ $(VENV)/.demo $(VENV)/.docs
