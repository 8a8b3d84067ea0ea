# scripts/jdk finds a JDK, or installs one. Set JAVA_HOME to choose another.
WITH_JDK = JAVA_HOME="$$(scripts/jdk)" && export JAVA_HOME &&

.PHONY: build test lint

build:
	cargo build --release --locked

test:
	$(WITH_JDK) cargo test --workspace --locked --no-fail-fast

lint:
	scripts/lint
