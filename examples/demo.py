"""Make a table of orders with some errors in it, and audit it as a user would."""

import subprocess
import sys
from pathlib import Path

from orders import write_orders

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "out"
folder.mkdir(exist_ok=True)
planted = write_orders(folder / "orders.csv")
arguments = ["audit", "orders.csv", "--html", "report.html"]
print(f"Wrote {folder / 'orders.csv'}, with {len(planted)} wrong cells.\n\n$ sqlad {' '.join(arguments)}\n", flush=True)
status = subprocess.run([sys.executable, "-m", "sqlad.cli", *arguments], cwd=folder).returncode
if status not in (0, 1):  # 1 means findings, which are the point here.
    sys.exit(status)
print(f"\nOpen the report in a browser: {(folder / 'report.html').resolve().as_uri()}")
