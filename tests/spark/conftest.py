"""One Spark session for all of these tests: two executor processes, on the loopback address, without the UI."""

import os
import shutil
import sys

import pytest

import sqlad

SHIPMENTS = """
CREATE TABLE shipments AS
SELECT id,
       if(id % 97 = 5, NULL, city) AS "to.city",
       country AS "Country `ISO`",
       if(id = 20, NULL, region) AS "région ""x"" 'y'",
       channel AS "select",
       id % 6 < 2 AS "is French",
       if(id % 89 = 3, NULL, size)::DECIMAL(9, 2) AS "size (cm)",
       if(id = 30, 'nan', weight)::FLOAT AS "row",
       DATE '2024-01-01' + (id % 360)::INTEGER AS ordered,
       if(id = 40, ordered - 200, if(id % 83 = 1, NULL, ordered + 1 + (id % 7)::INTEGER)) AS shipped,
       -- Both cross the changes to and from summer time.
       to_timestamp(1704067200 + id * 10007 + 0.25) AS packed_at,
       to_timestamp(1704067200 + id * 10007 + if(id = 50, -900000, 3600 + id * 31 % 1800)) AS sent_at,
       if(id = 60, TIMESTAMP '1901-03-10 02:30', TIMESTAMP '2024-03-10 02:30' + to_minutes(id * 7 % 2500)) AS seen,
       if(id % 5 = 0, NULL, [id, 1]) AS tags
FROM orders
"""


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    pyspark = pytest.importorskip("pyspark.sql", reason="the extra spark is not installed")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        pytest.skip("Spark needs Java 17, and there is no Java")
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.log.level": "OFF",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.session.timeZone": "America/Los_Angeles",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "700",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.task.maxFailures": "1",
        # The JVMs live too briefly to gain from their second compiler.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with (
            pyspark.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate() as session
        ):
            yield session


@pytest.fixture(scope="session")
def on_spark(spark):
    """`sqlad.spark`, which cannot be imported where the tests are skipped."""
    import sqlad.spark

    return sqlad.spark


@pytest.fixture(scope="session")
def shop(spark, orders_sql):
    """DuckDB, in another time zone than Spark, with the table `shipments` and its model `duck`."""
    with sqlad.connect() as connection:
        connection.execute(f"SET TimeZone = 'Asia/Kolkata'; {orders_sql}; {SHIPMENTS}")
        connection.execute("CALL sqlad_train('shipments', name := 'duck')")
        yield connection


@pytest.fixture(scope="session")
def shipments(spark, shop, tmp_path_factory):
    """The same table in Spark, through Parquet and in three partitions. It is also the view `shipments`."""
    file = str(tmp_path_factory.mktemp("data") / "shipments.parquet")
    shop.table("shipments").write_parquet(file)
    frame = spark.read.parquet(file).repartition(3).cache()
    frame.createOrReplaceTempView("shipments")
    return frame


@pytest.fixture(scope="session")
def models(on_spark, shop, shipments):
    """One model from each engine, each of them in both under the same name."""
    trained = on_spark.train(shipments)
    trained.save(shop, "spark")
    return {"duck": on_spark.load(shop, "duck"), "spark": trained}
