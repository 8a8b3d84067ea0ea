# scripts/jdk finds a JDK, or installs one. Set JAVA_HOME to choose another.
WITH_JDK = JAVA_HOME="$$(scripts/jdk)" && export JAVA_HOME &&

.PHONY: build jdk demo test lint bench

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
