"""Calls Java through JPype, and is called back, from this thread and from Java's own."""

import jpype  # type: ignore[import-not-found, import-untyped, unused-ignore]

jpype.startJVM("-Xmx64m")
java = jpype.JPackage("java")
print(java.lang.System.getProperty("java.vm.name"))

words = java.util.ArrayList(["pear", "fig", "banana"])
words.sort(jpype.JProxy("java.util.Comparator", {"compare": lambda a, b: len(a) - len(b)}))
print(words, java.util.stream.IntStream.range(0, 20_000).map(lambda number: number % 7).sum())

pool = java.util.concurrent.Executors.newFixedThreadPool(2)
print(pool.submit(jpype.JProxy("java.util.concurrent.Callable", {"call": lambda: "from a pool"})).get())
pool.shutdown()
try:
    java.lang.Integer.parseInt("many")
except java.lang.NumberFormatException as error:
    print(error.getMessage())
