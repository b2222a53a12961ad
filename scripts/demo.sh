#!/bin/sh
# Applies the sample files to a store that is thrown away afterwards. Needs `inturn` on PATH.
set -eu
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export INTURN_STORE="$folder/demo.db"

run() {
    printf '\n$ %s\n' "$*"
    "$@"
}

echo "# Alice's transfer stands above the deposit that pays for it. It goes through, since a day's deposits"
echo "# come first. Carol's withdrawal is refused: her own deposit comes a day too late."
run cat examples/data/ledger.csv
run inturn ledger apply examples/data/ledger.csv
run inturn ledger balances

printf '\n%s\n' "# Running a file again changes nothing."
run inturn ledger apply examples/data/ledger.csv --json
run inturn ledger audit

printf '\n%s\n' "# The same for stock: 8 teapots cannot leave a shop that has 5, and a count finds a kettle missing."
run cat examples/data/stock.csv
run inturn stock apply examples/data/stock.csv
run inturn stock levels

printf '\n%s\n' "# To write an actor of your own, see docs/tutorial.md. To run these commands yourself:"
echo "#   source $(dirname "$(command -v inturn)")/activate"
