# scripts/jdk finds a JDK, or installs one. Set JAVA_HOME to choose another.
WITH_JDK = JAVA_HOME="$$(scripts/jdk)" && export JAVA_HOME &&
DIST = minijvm-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-linux-x86_64

.PHONY: build jdk demo test lint bench bench-gc dist

build:
	cargo build --release --locked

jdk:
	scripts/jdk

demo: jdk build
	$(WITH_JDK) "$$JAVA_HOME/bin/javac" -d target/demo classes/Demo.java
	$(WITH_JDK) target/release/minijvm target/demo/Demo.class -XX:GCCardSizeInBytes=256 -Xmn48m -XX:+PrintCompilation -Xlog:gc

test:
	$(WITH_JDK) cargo test --workspace --locked --no-fail-fast

lint:
	scripts/lint

# `make bench PARTS="warm apps"` runs some parts; `make bench PARTS=--help` lists them.
bench: jdk build
	python3 bench $(PARTS)

bench-gc: jdk build
	python3 bench gc-cache gc-clearing gc-throughput gc-footprint gc-churn

# The archive holds the one executable and the manual.
dist: build
	rm -rf target/dist && mkdir -p target/dist/$(DIST)
	cp -r target/release/minijvm docs $(wildcard README.md) target/dist/$(DIST)
	tar -czf target/dist/$(DIST).tar.gz -C target/dist $(DIST)
