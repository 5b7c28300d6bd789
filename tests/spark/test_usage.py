import re
from pathlib import Path

import duckdb
import pytest

import sqlad
from sqlad.errors import InputError, ModelError
from sqlad.store.format import dump

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:It is preferred to specify type hints")]


def test_the_examples_in_the_docs_run(spark, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with duckdb.connect(path) as connection:
        spark.createDataFrame(connection.table("orders").to_arrow_table()).createOrReplaceTempView("orders")
    page = (Path(__file__).parents[2] / "docs" / "spark.md").read_text("utf-8")
    names = {"spark": spark}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert {row["id"] for row in names["wrong"].collect()} == {7, 12}


def test_a_file_is_made_and_not_held(on_spark, models, tmp_path):
    file = tmp_path / "models.duckdb"
    assert [models["spark"].save(file, name) for name in ("Shop", "shop")] == ["Shop@1", "Shop@2"]
    assert on_spark.load(file, "SHOP@1").by_method.keys() == {"laff", "dlof", "checks"}
    with duckdb.connect(file, config={"threads": 1}) as connection:
        assert connection.sql("SELECT DISTINCT source FROM sqlad.models").fetchall() == [("Spark DataFrame",)]


def test_a_name_that_rests_on_two_versions_keeps_its_meaning(on_spark, con, rows):
    con.execute("CALL sqlad_train('orders'); CALL laff_train('orders', targets := ['country'], exclude := ['id'])")
    assert on_spark.load(con, "orders").save(con, "copy") == "copy@2"
    found = "SELECT id FROM sqlad_anomalies('orders', model := '{}') ORDER BY id"
    assert rows(found.format("copy")) == rows(found.format("orders")) != rows(found.format("orders@1"))


def test_types_that_only_spark_has(on_spark, spark, con, rows):
    frame = spark.range(300).selectExpr(
        "make_ym_interval(0, id) AS months",
        "make_dt_interval(id) AS days",
        "make_interval(1, 1, 1, id) AS calendar",
        "parse_json('[1]') AS variant",
        "map('a', id) AS map",
        "NULL AS nothing",
        "collate('a' || id % 3, 'UTF8_LCASE') AS collated",
    )
    model = on_spark.train(frame)
    model.save(con, "types")
    roles = dict(rows("SELECT column_name, role FROM sqlad.columns"))
    assert {name: role for name, role in roles.items() if role != "ignored"} == {
        "months": "measure",
        "days": "measure",
        "collated": "category",
    }
    assert model.anomalies(frame).count() == 0
    on_spark.register(spark, types=model)
    in_duckdb = "SELECT dlof_check({'months': to_months(i::INT), 'days': to_days(i::INT)}).score FROM range(300) r(i)"
    assert frame.selectExpr("dlof_check(struct(*)).score").collect() == rows(in_duckdb)


def test_a_stream_is_checked(on_spark, spark, models, shop, shipments, tmp_path):
    (tmp_path / "new").mkdir()
    shop.sql("FROM shipments WHERE id BETWEEN 6 AND 10").write_parquet(str(tmp_path / "new" / "part.parquet"))
    stream = spark.readStream.schema(shipments.schema).parquet(str(tmp_path / "new"))
    writer = models["duck"].anomalies(stream).writeStream.option("checkpointLocation", str(tmp_path / "state"))
    writer.format("memory").queryName("streamed").trigger(availableNow=True).start().awaitTermination(60)
    assert [row["id"] for row in spark.table("streamed").collect()] == [7]
    for whole in on_spark.train, models["duck"].summary:
        with pytest.raises(InputError, match="A stream has no end"):
            whole(stream)


def test_rows_are_scored_once_and_after_the_callers_filter(models, shipments):
    for found in models["duck"].anomalies(shipments).where("id < 9"), models["duck"].explanations(shipments):
        assert found._jdf.queryExecution().optimizedPlan().toString().count("ArrowEvalPython") == 1
    plan = models["duck"].anomalies(shipments).where("id < 9")._jdf.queryExecution().optimizedPlan().toString()
    assert plan.index("ArrowEvalPython") < plan.index("Filter")


def test_the_same_seed_gives_the_same_model(on_spark, models, shipments):
    again = on_spark.train(shipments)
    assert dump(again.by_method["laff"]) == dump(models["spark"].by_method["laff"])


def test_no_rows(on_spark, models, shipments):
    empty = shipments.where("id < 0")
    assert models["duck"].anomalies(empty).collect() == []
    assert {row["kind"] for row in models["duck"].summary(empty).collect()} == {"not_judged"}
    with pytest.raises(InputError, match="no rows to learn from"):
        on_spark.train(empty)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "x"}, "There is no option 'name'"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"exclude": ["absent"]}, "There is no column 'absent' for exclude"),
        ({"rule": "best"}, "'best' is not a rule"),
    ],
)
def test_bad_options(on_spark, shipments, options, message):
    with pytest.raises(InputError, match=message):
        on_spark.laff_train(shipments, **options)


def test_bad_frames(on_spark, models, shipments):
    for frame, message in [
        ("shipments", "pass a Spark DataFrame"),
        (shipments.select("*", "id"), "Two columns are named 'id'"),
        (shipments.selectExpr("*", "1 AS ID"), "differ only in case"),
        (shipments.drop("shipped"), "no column 'shipped'"),
    ]:
        with pytest.raises(InputError, match=message):
            models["duck"].explanations(frame)


def test_bad_catalogs(on_spark, models, shop, path, tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        on_spark.load(tmp_path / "absent.duckdb", "duck")
    assert not (tmp_path / "absent.duckdb").exists()
    with pytest.raises(ModelError, match="There is no model 'goose'"):
        on_spark.load(shop, "goose")
    with pytest.raises(InputError, match="cannot be named"):
        models["duck"].save(shop, "duck@2")
    with pytest.raises(InputError, match="pass a DuckDB connection or the path"):
        models["duck"].save(":memory:", "duck")
    with sqlad.connect(path, read_only=True) as reading, pytest.raises(InputError, match="read-only"):
        models["duck"].save(reading, "duck")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("laff_check(struct(*))", "Several models fit this row"),
        ("laff_check(struct(*), 'goose')", "No model is registered as 'goose'"),
        ("dlof_check(struct(id), 'duck')", "The row has no column"),
        ("dlof_check(id)", "takes a whole row"),
    ],
)
def test_bad_calls_in_sql(on_spark, spark, models, call, message):
    on_spark.register(spark, **models)
    with pytest.raises(Exception, match=f"sqlad.errors.*{message}"):
        spark.sql(f"SELECT {call} FROM shipments").first()
