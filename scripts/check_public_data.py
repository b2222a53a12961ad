"""Apply public data sets with the command line, and compare the outcomes with their known answers.

    python scripts/check_public_data.py FOLDER

The data is not part of this project. FOLDER holds:

    northwind/     Microsoft's Northwind sample: "Inventory Transactions.csv" and Inventory.csv
    berka/         PKDD'99 Czech bank data (Berka and Sochorova): trans.asc, cut to 25,859 rows of 674 accounts
    amlsim/        IBM's AMLSim sample: nodes.csv, and transactions.csv cut to 74,627 rows
    bank-exports/  three test files of bank2ynab
    csv-spectrum/  Max Ogden's CSV test cases: csvs/ and json/
"""

import argparse
import csv
import json
import os
import shlex
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

from beancount import loader
from beancount.core import realization

from inturn.apps.intake import Options
from inturn.apps.intake.readers.choose import open_table


class Store:
    """A fresh store, used through the command line."""

    def __init__(self, scratch: Path, application: str) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._application = application

    def run(self, *arguments: str) -> str:
        command = [
            sys.executable,
            "-c",
            "from inturn.__main__ import main; main()",
            self._application,
            *arguments,
        ]
        environment = os.environ | {"INTURN_STORE": str(self._folder / "store.db")}
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(f"{shlex.join(command[3:])} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def apply(self, file: Path, flags: str) -> list[dict[str, str]]:
        """The report's lines."""
        report = self._folder / "report.csv"
        self.run("apply", str(file), "--report", str(report), *shlex.split(flags))
        return read_csv(report)

    def table(self, command: str) -> list[dict[str, str]]:
        return list(csv.DictReader(self.run(command, "--format", "csv").splitlines()))


def read_csv(path: Path, delimiter: str = ",") -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def refused(report: list[dict[str, str]]) -> list[dict[str, str]]:
    return [line for line in report if line["status"] == "refused"]


def expect(what: str, found: object, right: object) -> None:
    if found != right:
        sys.exit(f"WRONG  {what}: expected {right}, found {found}")
    print(f"ok  {what}")


def northwind(data: Path, scratch: Path) -> None:
    store = Store(scratch, "stock")
    report = store.apply(
        data / "Inventory Transactions.csv",
        '--column "id=Transaction ID" --column "type=Transaction Type" --column "date=Transaction Created Date" '
        '--column "product=Product ID" --kind Purchased=arrival --kind Sold=departure --kind "On Hold=skip" '
        "--ignore-rest",
    )
    levels = {row["product"]: Decimal(row["quantity"]) for row in store.table("levels")}
    on_hand = {row["Product ID"]: Decimal(row["Qty On Hand"]) for row in read_csv(data / "Inventory.csv")}
    expect("Northwind: nothing is refused", refused(report), [])
    expect(f"Northwind: {len(on_hand)} levels", dict.fromkeys(on_hand, 0) | levels, on_hand)


def berka(data: Path, scratch: Path) -> None:
    file = data / "trans.asc"
    flags = (
        "--column id=trans_id --column account=account_id --date-format %y%m%d "
        "--kind PRIJEM=deposit --kind VYDAJ=withdrawal --kind VYBER=withdrawal --ignore balance --ignore-rest"
    )
    rows = read_csv(file, ";")
    store = Store(scratch, "ledger")
    lines = refused(store.apply(file, flags))
    expect("Berka: 26 rows are refused", len(lines), 26)
    expect(
        "Berka: they are in the accounts that the bank shows overdrawn",
        {rows[int(line["row"]) - 1]["account_id"] for line in lines},
        {row["account_id"] for row in rows if Decimal(row["balance"]) < 0},
    )
    as_written = Store(scratch, "ledger").apply(file, f"{flags} --order file")
    expect("Berka: 33 rows are refused in the file's order", len(refused(as_written)), 33)
    for since, until in (("1993-01-01", "1998-12-31"), ("1996-01-01", "1996-06-30")):
        check_beancount(store, since, until)


def check_beancount(store: Store, since: str, until: str) -> None:
    entries, errors, _ = loader.load_string(
        store.run("journal", "--since", since, "--until", until, "--format", "beancount")
    )
    expect(f"Berka, {since} to {until}: Beancount accepts the journal", errors, [])
    theirs = {
        account.account.removeprefix("Assets:Ledger:"): account.balance.get_currency_units(
            "NO-CURRENCY"
        ).number
        for account in realization.iter_children(realization.realize(entries)["Assets"], leaf_only=True)
    }
    rows = csv.DictReader(store.run("balances", "--as-of", until, "--format", "csv").splitlines())
    ours = {row["account"]: Decimal(row["balance"]) for row in rows}
    expect(f"Berka, {since} to {until}: its {len(theirs)} balances are ours", theirs, ours)


def amlsim(data: Path, scratch: Path) -> None:
    store = Store(scratch, "ledger")
    store.apply(
        data / "nodes.csv",
        "--column id= --column account=nodeid --column amount=init_balance --type deposit --ignore-rest",
    )
    report = store.apply(
        data / "transactions.csv",
        "--column account=sourceNodeId --column to=targetNodeId --column amount=value --column date=",
    )
    expect("AMLSim: 40,459 transfers are refused", len(refused(report)), 40_459)
    total = sum(Decimal(row["balance"]) for row in store.table("balances"))
    expect("AMLSim: the total stays 5,600,953.52", total, Decimal("5600953.52"))


def bank_exports(data: Path, scratch: Path) -> None:
    # Each account opens with 10,000, so that every payment goes through and shows in the balance.
    # The balances in the first file are made up.
    opening = scratch / "opening.csv"
    opening.write_text("type,account,amount\ndeposit,main,10000\n")
    for name, flags, balance in (
        ("test_BOI_TransactionExport.csv", "--ignore Balance", "9580.39"),
        ("TransactionHistory_20180418043121.csv", '--column "date=Transaction date"', "9826.72"),
        (
            "Movements_1234512345_201805271848.csv",
            '--encoding cp1250 --column "date=Datum provedení" --column "amount=Zaúčtovaná částka" --positive deposit',
            "9999.00",
        ),
    ):
        store = Store(scratch, "ledger")
        store.apply(opening, "")
        store.apply(data / name, f"--set account=main --ignore-rest {flags}")
        expect(name, [Decimal(row["balance"]) for row in store.table("balances")], [Decimal(balance)])


def csv_spectrum(data: Path, scratch: Path) -> None:
    files = sorted((data / "csvs").glob("*.csv"))
    expect("csv-spectrum: its files are there", bool(files), True)
    for file in files:
        with open_table(file, Options(), lambda cells: 0) as table:
            rows = [dict(zip(table.header, cells, strict=True)) for _, cells in table.rows()]
        expect(
            f"csv-spectrum: {file.stem}", rows, json.loads((data / "json" / f"{file.stem}.json").read_bytes())
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not folder.is_dir():
        parser.error(f"{folder} is no folder")
    with tempfile.TemporaryDirectory() as scratch:
        for check in (csv_spectrum, bank_exports, northwind, berka, amlsim):
            check(folder / check.__name__.replace("_", "-"), Path(scratch))


if __name__ == "__main__":
    main()
