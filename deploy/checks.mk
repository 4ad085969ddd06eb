# `make test-deploy`: the packages and everything in deploy/, checked with the real tools.

CONDA := $(CURDIR)/.tools/conda
PROMETHEUS := $(CURDIR)/.tools/prometheus
NODE_MODULES := examples/javascript/node_modules
# Each is PROGRAM:PACKAGE.
DEBIAN := git:git kcat:kcat openssl:openssl systemd-analyze:systemd

.PHONY: test-deploy debian-tools

test-deploy: $(VENV)/.test $(CONDA)/bin/kustomize $(PROMETHEUS)/usr/bin/promtool $(NODE_MODULES) | debian-tools
	PATH="$$PATH:$(CONDA)/bin:$(PROMETHEUS)/usr/bin" \
	$(BIN)/pytest -n 2 --dist loadfile -m tools tests/deploy

debian-tools:
	@missing=$$(for pair in $(DEBIAN); do command -v $${pair%:*} >/dev/null || echo $${pair#*:}; done); \
	[ -z "$$missing" ] || { apt-get update -qq && apt-get install -y -qq --no-install-recommends $$missing >/dev/null; }

# Unpacked, since installing it would start a server on every interface.
$(PROMETHEUS)/usr/bin/promtool:
	mkdir -p $(PROMETHEUS)
	cd $(PROMETHEUS) && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; }
	cd $(PROMETHEUS) && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb

$(CONDA)/bin/kustomize:
	micromamba create --quiet --yes --prefix $(CONDA) --channel conda-forge kustomize docker-compose

$(NODE_MODULES): examples/javascript/package.json
	cd $(@D) && npm install --no-audit --no-fund
	touch $@
