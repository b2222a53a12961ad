"""Check that Northwind's inventory gives one report on SQLite, on AWS from the CLI, and through the bucket.

    python -m scripts.check_engines_agree FOLDER

FOLDER holds `Inventory Transactions.csv` and `Inventory.csv` of Microsoft's Northwind sample.
AWS here is the emulator.
"""

import argparse
import csv
import io
import json
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from scripts.emulator import running
from scripts.stacks import deploy_on_emulator, inturn

COLUMNS = {
    "id": "Transaction ID",
    "type": "Transaction Type",
    "date": "Transaction Created Date",
    "product": "Product ID",
}
KINDS = {"Purchased": "arrival", "Sold": "departure", "On Hold": "skip"}


def apply_from_cli(file: Path, store: str, report: Path) -> bytes:
    flags = [f"--column={role}={header}" for role, header in COLUMNS.items()]
    flags += [f"--kind={word}={kind}" for word, kind in KINDS.items()]
    inturn("stock", "apply", file, "--store", store, "--report", report, "--ignore-rest", *flags)
    return report.read_bytes()


def quantities(text: str, product: str, quantity: str) -> dict[str, Decimal]:
    """The products of which there are any."""
    rows = csv.DictReader(io.StringIO(text))
    return {row[product]: amount for row in rows if (amount := Decimal(row[quantity]))}


def main(folder: Path) -> bool:
    file = folder / "Inventory Transactions.csv"
    wanted = quantities((folder / "Inventory.csv").read_text("utf-8-sig"), "Product ID", "Qty On Hand")
    with running(), tempfile.TemporaryDirectory() as scratch:
        local, report = f"{scratch}/stock.db", Path(scratch, "report.csv")
        by_cli, by_bucket = deploy_on_emulator("by-cli"), deploy_on_emulator("by-bucket")
        by_bucket.put(
            "stock/options.json",
            json.dumps({"columns": COLUMNS, "kinds": KINDS, "ignore_rest": True}).encode(),
        )
        status = by_bucket.apply(f"stock/{file.name}", file.read_bytes())
        if status["report"] is None:
            sys.exit(f"The bucket gave no report: {status['error']}")
        reports = {
            local: apply_from_cli(file, local, report),
            by_cli.url: apply_from_cli(file, by_cli.url, report),
            by_bucket.url: by_bucket.get(status["report"]),
        }
        agreed = True
        for store, text in reports.items():
            levels = quantities(
                inturn("stock", "levels", "--store", store, "--format", "csv"), "product", "quantity"
            )
            same, right = text == reports[local], levels == wanted
            rows = len(text.splitlines()) - 1
            print(
                f"{Path(store).name:10} {rows} rows, same report: {same}, levels as in Inventory.csv: {right}"
            )
            agreed &= same and right
        return agreed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    sys.exit(not main(parser.parse_args().folder.resolve()))
