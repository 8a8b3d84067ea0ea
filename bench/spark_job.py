"""A Parquet round trip, a shuffle join and a window, for spark-submit. It prints each answer with its seconds.

Arguments: the number of rows, and optionally a file to make while the join's tasks run.
"""

import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from pyspark.sql import SparkSession, Window, functions  # type: ignore[import-not-found, unused-ignore]

rows = int(sys.argv[1])
spark = SparkSession.builder.getOrCreate()
folder = Path.cwd() / "sales"


def round_trip() -> object:
    columns = ["id", f"id * 7919 % {rows // 20} as customer", "id % 97 as shop", "id * id % 1009 as cents"]
    spark.range(0, rows, 1, 4).selectExpr(*columns, "concat('item ', id % 5003) as item").write.parquet(str(folder))
    return spark.read.parquet(str(folder)).selectExpr("count(*)", "sum(cents)", "sum(crc32(item))").collect()


def announce_tasks(marker: Path) -> None:
    tracker = spark.sparkContext.statusTracker()
    while not any((stage := tracker.getStageInfo(id)) and stage.numActiveTasks for id in tracker.getActiveStageIds()):
        time.sleep(0.02)
    marker.touch()


def join() -> object:
    customers = spark.range(0, rows // 20, 1, 4).selectExpr("id as customer", "id % 7 as region")
    joined = spark.read.parquet(str(folder)).join(customers, "customer")
    if len(sys.argv) > 2:
        threading.Thread(target=announce_tasks, args=[Path(sys.argv[2])], daemon=True).start()
    return sorted(joined.groupBy("region").agg(functions.sum("cents"), functions.count("id")).collect())


def window() -> object:
    by_shop = Window.partitionBy("shop").orderBy("cents", "id")
    sales = spark.read.parquet(str(folder))
    ranked = sales.select(
        "id", functions.rank().over(by_shop).alias("r"), functions.sum("cents").over(by_shop).alias("s")
    )
    return ranked.selectExpr("sum(r * (id % 13))", "sum(s % 1000)").collect()


queries: list[Callable[[], object]] = [round_trip, join, window]
for query in queries:
    start = time.perf_counter()
    answer = query()
    print(f"{query.__name__}\t{time.perf_counter() - start}\t{answer}", flush=True)
spark.stop()
