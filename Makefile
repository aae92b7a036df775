PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
export PATH := $(BIN):$(PATH):$(CURDIR)/build/servers/bin
PIP := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt

LIBRARY := model/textcnn/base/built/textcnn.js
C_FILES := $(wildcard core/include/* core/src/* core/python/*.[ch] core/java/*.c core/fuzz/*.c)
SECONDS ?= 60
QUICK := $(addprefix tests/,artifact curation data inference text traffic evaluation/test_evidence.py \
	evaluation/test_policy.py training/test_networks.py training/test_word_order.py)

.PHONY: run test quick lint js java fuzz monitor-demo images test-kubernetes test-cluster check-manifests compile benchmark-setup clean

run: $(VENV)/.run $(LIBRARY)  ## Set up, reproduce the pipeline, and show the results. DATA=FILE uses your own rows.
	@test -e .git || "$(BIN)/dvc" config --local core.no_scm true
	$(if $(DATA),"$(BIN)/textcnn" stage use "$(DATA)")
	@# DVC refuses a lock file that Git ignores. The demo's is nothing to commit, but your own data's is.
	@git update-index --$(if $(DATA),no-)assume-unchanged dvc.lock 2>/dev/null || true
	"$(BIN)/dvc" repro
	@"$(BIN)/textcnn" stage summary

test: $(VENV)/.dev $(LIBRARY) build/triton/.done build/mlflow/.done  ## Set up and run the tests.
	"$(BIN)/pytest" -n 2 --dist loadfile $(ARGS)

quick: $(VENV)/.dev $(LIBRARY)  ## The library's tests that need no server, in under two minutes.
	"$(BIN)/pytest" -n 2 --dist loadfile $(QUICK) $(ARGS)

lint: $(VENV)/.dev  ## Check style, types and the direction of imports.
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"
	"$(BIN)/python" core/build.py python
	"$(BIN)/clang-format" --dry-run --Werror $(C_FILES) core/java/textcnn/*.java
	cd core/js && npm install --silent --no-package-lock && npm run --silent lint

js: $(VENV)/.zig  ## Rebuild core/js/textcnn.wasm. The package in core/js is then ready to install.
	"$(BIN)/python" core/build.py js

java:  ## Build build/textcnn.jar. Needs a JDK, and a C compiler or `make js` first.
	$(firstword $(wildcard $(BIN)/python) $(PYTHON)) core/build.py java

fuzz: $(VENV)/.dev $(LIBRARY)  ## Fuzz the core for SECONDS, under ASan and UBSan. Needs clang.
	"$(BIN)/python" -m tests.core.fuzzing $(SECONDS)
monitor-demo: $(VENV)/.run  ## Simulate some weeks of traffic, and open the dashboard on them.
	"$(BIN)/python" examples/monitor_demo.py
	"$(BIN)/textcnn" dashboard --workspace reports/monitor-demo/workspace --open

compile: $(VENV)/.run  ## Rewrite pipelines/compiled, the manifests, dvc.yaml and params.yaml.
	"$(BIN)/python" scripts/write_dvc_files.py
	"$(BIN)/python" scripts/write_manifests.py
	"$(BIN)/textcnn" pipeline compile

images: $(VENV)/.run  ## Build every image with buildah, and run something real in each.
	scripts/try_images.sh

test-kubernetes: $(VENV)/.dev  ## The rollout tests, with KServe's own CRDs. Needs CRDS=FOLDER.
	KSERVE_CRDS="$(CRDS)" "$(BIN)/pytest" tests/kubernetes

# Only what is written on the command line counts, so that kubectl's usual cluster is never touched.
given = $(if $(filter command line,$(origin $(1))),$($(1)))
test-cluster: $(VENV)/.dev $(LIBRARY)  ## Go the whole way on a real cluster. docs/kubernetes.md says how.
	@test -n "$(call given,KUBECONFIG)" -a -n "$(call given,HOST)" || { echo "Usage: make test-cluster KUBECONFIG=FILE HOST=URL IMAGES=PREFIX"; exit 2; }
	$(foreach name,KUBECONFIG HOST IMAGES NAMESPACE OWNER STORAGE_CLASS GATEWAY S3,TEST_CLUSTER_$(name)="$(call given,$(name))") \
		"$(BIN)/pytest" -v tests/cluster $(ARGS)

check-manifests: $(VENV)/.dev  ## Check the manifests against KServe's CRDs. Needs CRDS=FOLDER.
	"$(BIN)/python" scripts/check_manifests.py "$(CRDS)"

benchmark-setup: $(VENV)/.benchmarks  ## Install the peers that benchmarks/ measures against.

clean:
	rm -rf $(VENV) local_outputs dvc_plots

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "textcnn needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# pip builds the core when it installs. This builds it again after an edit.
$(LIBRARY): $(C_FILES) $(wildcard core/js/textcnn.*) | $(VENV)/pyvenv.cfg
	@echo '#include <stdlib.h>' | cc -fsyntax-only -x c - 2>/dev/null || $(PIP) ziglang
	"$(BIN)/python" core/build.py python

# The tests ask our server with NVIDIA's client, which needs another protobuf than KServe does.
build/triton/.done:
	$(PYTHON) -m venv build/triton
	build/triton/bin/python -m pip install --quiet --disable-pip-version-check 'tritonclient[grpc,http]==2.76.0'
	@touch $@

# MLflow's tracking server needs an older pyarrow than the tests use.
build/mlflow/.done:
	$(PYTHON) -m venv build/mlflow
	build/mlflow/bin/python -m pip install --quiet --disable-pip-version-check 'mlflow==3.19.0'
	@touch $@

$(VENV)/.zig: | $(VENV)/pyvenv.cfg
	$(PIP) ziglang
	@touch $@

$(VENV)/.run: EXTRAS := pipelines,pretrained,llm,mlflow,serve,torchserve,monitor
$(VENV)/.dev: EXTRAS := dev
$(VENV)/.benchmarks: EXTRAS := benchmarks
$(VENV)/.run $(VENV)/.dev $(VENV)/.benchmarks: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV). The first time, this takes a few minutes."
	$(PIP) --upgrade pip
	$(PIP) --editable ".[$(EXTRAS)]"
	@touch $@
