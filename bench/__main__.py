"""Measure minijvm beside HotSpot, in alternating runs, and print the ratios."""

import argparse
from collections.abc import Callable

import agents
import collector
import density
import modern
import safepoints
import scaling
import spark
import speed
import starts
import versus
from measure import REPOSITORY, Setup, find_jdk

Part = Callable[[Setup], None]

MAIN_PARTS: list[Part] = [speed.startup, speed.warm, speed.interpreter, speed.threads, speed.apps, speed.cache]
MAIN_PARTS += [starts.rivals, starts.hello, speed.steady]
OTHER_PARTS: list[Part] = [density.density, density.code, density.transforms, density.compile_time]
OTHER_PARTS += [collector.gc_cache, collector.gc_clearing, collector.gc_throughput, collector.gc_footprint]
OTHER_PARTS += [collector.gc_churn, scaling.scaling, safepoints.safepoints, spark.spark, agents.agents, agents.debugger]
OTHER_PARTS += [starts.short_tools, starts.maven, modern.virtual_threads, modern.native_calls, modern.vectors]
OTHER_PARTS += [modern.cliffs, modern.crowds]


def main() -> None:
    parts = {part.__name__.replace("_", "-"): part for part in MAIN_PARTS + OTHER_PARTS}
    listing = [f"{'*' if part in MAIN_PARTS else ' '} {name:17}{part.__doc__}" for name, part in parts.items()]
    epilog = "parts:\n" + "\n".join(listing)
    parser = argparse.ArgumentParser("python3 bench", None, __doc__, epilog, [], argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="the parts to run, or `all` (default: those marked *)")
    parser.add_argument("--vm", type=versus.command, default=str(REPOSITORY / "target/release/minijvm"))
    parser.add_argument("--runs", type=int, help="how many runs each median is taken from")
    parser.add_argument("--only", default="", metavar="NAME,...", help="run only these benchmarks or applications")
    options = parser.parse_args()
    if unknown := set(options.parts) - {"all", *parts}:
        parser.error(f"no such part: {', '.join(sorted(unknown))}")

    setup = Setup(options.vm, find_jdk(), options.runs, options.only.split(","))
    chosen = list(parts.values()) if "all" in options.parts else [parts[name] for name in options.parts]
    for part in chosen or MAIN_PARTS:
        print(f"\n== {part.__doc__}", flush=True)
        part(setup)


main()
