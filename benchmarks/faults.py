"""Kill a process at random points of training, and check that each version is whole or absent.

python benchmarks/faults.py [KILLS]
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sqlad

ORDERS = """
CREATE TABLE orders AS
SELECT id, if(id = 12, 'Lyno', ['Lyon', 'Bonn', 'Osaka'][id % 3 + 1]) AS city, ['FR', 'DE', 'JP'][id % 3 + 1] AS country
FROM range(600) r(id)
"""
# The table is small so that much of the time goes to storing. Each version is printed once it is committed.
TRAINER = """
import sys, sqlad
con = sqlad.connect(sys.argv[1])
con.execute("SET checkpoint_threshold = '16KB'")
while True:
    print(con.execute("CALL sqlad_train('orders')").fetchall()[0][1], flush=True)
"""


def kill_once(path, delay):
    """Returns the last version that the trainer saw committed."""
    with subprocess.Popen([sys.executable, "-c", TRAINER, path], stdout=subprocess.PIPE, text=True) as trainer:
        printed = trainer.stdout.readline()
        time.sleep(delay)
        trainer.kill()
        return int((printed + trainer.stdout.read()).split()[-1])


def check(path, committed, checked):
    """Returns the number of versions. Those up to `checked` were found whole before."""
    with sqlad.connect(path) as con:
        versions = [version for (version,) in con.execute("SELECT version FROM sqlad.models ORDER BY 1").fetchall()]
        assert versions == list(range(1, len(versions) + 1)), "a version is lost or doubled"
        assert committed <= len(versions) <= committed + 1, "a committed version is lost"
        for version in versions[checked:]:
            found = con.execute("SELECT id FROM sqlad_anomalies(orders, model := ?)", [f"orders@{version}"]).fetchall()
            assert found == [(12,)], f"version {version} is not whole"
    return len(versions)


def run(kills):
    rng, versions = random.Random(0), 0
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "shop.duckdb")
        with sqlad.connect(path) as con:
            con.execute(ORDERS)
        for _ in range(kills):
            versions = check(path, kill_once(path, rng.uniform(0, 0.2)), versions)
    return versions


if __name__ == "__main__":
    kills = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(f"{kills} kills, {run(kills)} versions: the database opened each time, and every version was whole")
