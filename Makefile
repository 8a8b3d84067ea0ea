# scripts/jdk finds a JDK, or installs one. Set JAVA_HOME to choose another.
WITH_JDK = JAVA_HOME="$$(scripts/jdk)" && export JAVA_HOME &&
DIST = minijvm-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-linux-x86_64

.PHONY: build jdk demo test test-tools lint bench bench-gc dist

build:
	scripts/build

jdk:
	scripts/jdk

demo: jdk build
	$(WITH_JDK) "$$JAVA_HOME/bin/javac" -d target/demo classes/Demo.java
	$(WITH_JDK) target/release/minijvm target/demo/Demo.class -XX:GCCardSizeInBytes=256 -Xmn48m -XX:+PrintCompilation -Xlog:gc

test:
	$(WITH_JDK) cargo test --workspace --locked --no-fail-fast

# It needs these packages of Debian 12: maven, libmaven-compiler-plugin-java, libmaven-resources-plugin-java,
# libsurefire-java, ant, ant-optional, junit4, visualvm, libmockito-java and libjacoco-java. On the PATH it needs
# Gradle 9.1 or later, and a python3 that has jpype1.
test-tools:
	$(WITH_JDK) cargo test --workspace --locked --test outside_tools

lint:
	scripts/lint

# `make bench PARTS="warm apps"` runs some parts; `make bench PARTS=--help` lists them.
bench: jdk build
	python3 bench $(PARTS)

bench-gc: jdk build
	python3 bench gc-cache gc-clearing gc-throughput gc-footprint gc-churn

# The archive holds the executable, the library for embedding, and the manual.
dist: build
	rm -rf target/dist && mkdir -p target/dist/$(DIST)
	cp -r target/release/minijvm target/release/libjvm.so docs $(wildcard README.md) target/dist/$(DIST)
	tar -czf target/dist/$(DIST).tar.gz -C target/dist $(DIST)
