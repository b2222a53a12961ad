"""Every doubt stops the run, and every answer that it offers settles it.

The files are made up, in the layouts that banks, cards, payment providers, bookkeeping and warehouses export.
"""

import pickle
import re
import shlex
from decimal import Decimal
from typing import NamedTuple

import msgspec
import pytest
import typer

from inturn.__main__ import cli
from inturn.apps import LEDGER, STOCK, app
from inturn.apps.intake import BadFile, Options, apply_file, commands
from inturn.apps.intake.preview import preview
from inturn.testing import Sandbox
from tests.intake.helpers import apply, as_file, plan, read, refusal, totals
from tests.intake.test_readers import CELLS, xlsx_of

BANK = "--set account=a --positive deposit"
SIGNED = {"set": {"account": "a"}, "positive": "deposit"}
OWN = "type,account,amount\n"
TYPED = {"NAME": "a", "AMOUNT": "500", "KIND": "deposit", "CODE": "EUR", "FORMAT": "%y%m%d", "HEADER": "X"}


class Case(NamedTuple):
    content: str | bytes
    flags: str
    rounds: str  # the topics that are asked, with " / " between the rounds
    totals: str  # after the first choices
    before: tuple[str, str, str] | None = None  # a file that is applied first, with its name and flags


ASKED = {
    # Which column has a role
    "a fee under the name of the amount": Case(
        "ID,Datetime,Type,Amount (total),Amount (fee)\n1,2026-01-05T10:00:00,Payment,+ $100.00,- $1.90\n",
        BANK, "amount, fee, columns", "a=100",
    ),
    "two dates": Case("Posting date,Value date,Amount\n2026-01-02,2026-01-03,5\n", BANK, "date, columns", "a=5"),
    "no account and no kind": Case("Amount\n5\n-2\n", "", "account, type", "a=3"),
    "a channel is no account": Case("Source,Amount\nweb,1\n", "--type deposit", "account, columns", "a=1"),
    "a payee is no target": Case("Recipient,Amount\nme,9\nshop,-2\n", BANK, "to, columns", "a=7"),
    "a payee's account is not the statement's": Case(
        "Payee,Account number,Amount\nAcme,DE11,9\nShop,DE22,-2\n", "--positive deposit", "account", "a=7"
    ),
    "a card with negative credits": Case(
        "Debit,Credit\n,-9\n2,\n", "--set account=a", "invalid rows", "a=7"
    ),
    "a wallet with two parties": Case(
        "From,To,Amount\nBob,Me,+ $50\nMe,Cy,- $20\n", "--positive deposit", "to, columns / account", "a=30"
    ),
    "unknown headers": Case(
        "Sıra;Tutar;Bakiye\n1;500,00;600,00\n2;-40,00;560,00\n", BANK, "amount, balance, columns", "a=560"
    ),
    "levels": Case("sku,On hand\nx,4\n", "", "quantity, type", "x=4", ("type,sku,qty\narrival,x,9\n", "b", "")),
    "sides beside unknown kinds": Case(
        "Type,Amount,Money Out,Money In\nPay,500,,500\nCard,-4,-4,\n", "--set account=a", "kind, columns", "a=496"
    ),
    "no header": Case(
        "2026-01-05,Tea,1.50\n2026-01-06,Cake,2.00\n",
        "--set account=a --type deposit --column amount=3", "header / date, columns", "a=3.50",
    ),
    "another currency in the header": Case("Amount (GBP)\n1\n", BANK + " --set currency=EUR", "currency", "a|EUR=1"),
    "a French bank": Case(
        "Date;Libellé;Débit euros;Crédit euros;\n14/01/2026;CARTE;4,50;;\n13/01/2026;VIR;;1 000,00;\n",
        "--set account=a", "amount", "a=995.50",
    ),
    "a German bank": Case(
        "Buchungstag;Betrag;Waehrung;Info\n13.02.26;9,50;EUR;Umsatz gebucht\n14.02.26;-2,00;EUR;Umsatz vorgemerkt\n",
        BANK, "amount, date, status, columns", "a=9.50",
    ),
    # How it is written
    "an encoding": Case((OWN + "deposit,Zoë,1\n").encode("cp1252"), "", "encoding", "Zoë=1"),
    "Unicode Text": Case((OWN + "deposit,a,1\n").encode("utf-16"), "", "encoding", "a=1"),
    "a sheet": Case(xlsx_of(CELLS[:2], CELLS[:2]), "", "sheet", "007=10.5"),
    "a decimal mark": Case('Amount\n"1,200"\n', BANK, "decimal mark", "a=1200"),
    "day or month first": Case("Date,Amount\n01/02/2026,1\n", BANK, "date format", "a=1"),
    "a calendar": Case("Date,Amount\n1404/07/01,1\n", BANK, "calendar", "a=1"),
    "a named time zone": Case('Date,Amount\n"Mar 14, 2026 1:00:00 PM PDT",1\n', BANK, "", "a=1"),
    "dates of another form": Case("Date,Amount\n930102,1\n", BANK, "invalid rows", "a=1"),
    "a comment above JSON Lines": Case('# March\n{"amount": 1}\n{"amount": 2}\n', BANK, "invalid rows", "a=3"),
    "a footer": Case("Date,Amount\n2026-01-02,1\n2026-01-03,2\nThank you,\n", BANK, "invalid rows", "a=3"),
    "two currency signs": Case("Amount\n$5\n€7\n", BANK, "currency", "a|EUR=7"),
    "negative numbers of one kind": Case("account,amount\na,5\na,-2\n", "--type deposit", "invalid rows", "a=3"),
    "a negative count": Case("sku,qty\nmug,4\ncup,-1\n", "--type count", "invalid rows", "mug=4"),
    "repeated ids": Case("id," + OWN + "1,deposit,a,1\n1,deposit,a,2\n", "", "invalid rows", "a=3"),
    "a bank's kinds": Case(OWN + "CREDIT,a,9\nDEBIT,a,2\n", "", "kind", "a=7"),
    "kinds beside signs": Case(OWN + "Wages,a,9\nPOS,a,-2\n", "", "kind / columns", "a=7"),
    "kinds beside two sides": Case("type,account,debit,credit\nBGC,a,,9\nDD,a,2,\n", "", "kind", "a=7"),
    # Columns that are not read
    "an unknown column": Case("Amount,B/A\n5,A\n2,B\n", BANK, "columns", "a=7"),
    "a payment provider": Case(
        "Date,Time,Type,Status,Currency,Gross,Fee,Net,Transaction ID,Balance Impact\n"
        "03/13/2026,09:00:00,Payment,Completed,USD,100.00,-3.20,96.80,A,Credit\n"
        "03/14/2026,09:00:00,Payment,Pending,USD,50.00,-1.75,48.25,B,Credit\n"
        "03/14/2026,10:00:00,Payment,Completed,USD,20.00,-0.88,19.12,C,Credit\n"
        "03/15/2026,09:00:00,Refund,Completed,USD,-20.00,0.58,-19.42,D,Debit\n"
        "03/16/2026,09:00:00,Invoice,Completed,USD,70.00,0.00,70.00,E,Memo\n",
        BANK, "date, amount, fee, status, status, columns", "a|USD=96.50",
    ),
    "a pending row that has moved the balance": Case(
        "Type,Amount,Status,Balance,Impact\nPay,9,Completed,9,Credit\nHold,-2,Pending,9,Memo\n"
        "Out,-5,Pending,4,Debit\nPay,3,Completed,7,Credit\n",
        "--set account=a", "kind, columns / status", "a=7",
    ),
    "a refund in two currencies": Case(
        "Amount,Amount Refunded,Converted Amount Refunded\n50,20,20\n", BANK, "fee, columns", "a=30"
    ),
    "fees and their total": Case("Amount,Card fee,FX fee,Total fees\n50,1,2,3\n", BANK, "fee, columns", "a=47"),
    "net sales and a net total": Case("Amount,Net Sales,Net Total\n50,45,47\n", BANK, "fee / columns", "a=47"),
    "fees as rows of their own": Case(
        "Amount,Fees,Net\n50,--,50\n--,-3,-3\n", BANK, "invalid rows, fee / columns", "a=47"
    ),
    "an amount after fees": Case(
        "Source fee amount,Source amount (after fees),Target amount (after fees),Target currency\n"
        "1,-20,17,GBP\n0,50,50,EUR\n",
        BANK, "amount, fee, columns", "a=29",
    ),
    "a wallet that names its balance": Case(
        "ID,Amount,To,Destination\n1,20,Me,Wallet balance\n2,-5,Bo,\n", BANK, "to, columns", "a=15"
    ),
    "several fees": Case("amount,selling fees,other fees\n10,-1,-2\n20,-3,0\n", BANK, "fee", "a=24"),
    "a fee that is no amount": Case("Amount,Fee\n100,2%\n", BANK, "fee", "a=100"),
    "a refunded part": Case("Amount,Amount Refunded,Tax withheld\n100,40,0\n50,0,0\n", BANK, "fee", "a=110"),
    "a net column alone": Case("Amount,Net\n10,9\n", BANK, "fee / columns", "a=9"),
    "gross and net sides": Case(
        "Gross Debit,Gross Credit,Net Debit,Net Credit,Commission\n,50,,49,1\n10,,10.20,,0.20\n",
        "--set account=a --column 'debit=Gross Debit' --column 'credit=Gross Credit'", "fee / columns", "a=38.80",
    ),
    "a fee in another currency": Case(
        "Amount,Currency,Fee,Fee currency\n10,EUR,1,EUR\n20,EUR,2,USD\n",
        BANK + " --column fee=Fee", "fee currency / columns", "a|EUR=30",
    ),
    "a fee taken twice": Case("Net,Fee\n5,1\n", BANK + " --column amount=Net --column fee=Fee", "fee", "a=5"),
    "a fee paid back": Case("Amount,Fee\n9,1\n8,1\n-5,-1\n", BANK + " --column fee=Fee", "fee", "a=11"),
    "rows that succeeded": Case("Amount,Captured\n10,true\n5,FALSE\n", BANK, "status", "a=10"),
    "void rows": Case("Amount,Voided\n1,No\n2,Yes\n4,\n", BANK, "status", "a=5"),
    "an unknown status": Case("Amount,Status\n100,Completed\n50,Bounced\n", BANK, "status", "a=100"),
    "a status under any header": Case("Amount,Y\n1,Settled\n2,Failed\n", BANK, "status", "a=1"),
    "a filter that leaves nothing": Case("Amount,State\n1,DONE\n", BANK + " --where State=OK", "filter", ""),
    "a direction without a header": Case('Umsatz;" "\n9,00;H\n2,00;S\n', BANK, "amount, type", "a=7"),
    "a direction and no flag": Case("Amount,Af Bij\n9,Bij\n2,Af\n", "--set account=a", "type", "a=7"),
    "a direction against a flag": Case("Amount,Dr/Cr\n9,CR\n2,DR\n", BANK, "type", "a=7"),
    "a card that marks its repayments": Case("Text,Amount,\nBooks,£40,\nRepaid,+ £7,CR\n", BANK, "type", "a=33"),
    "refunds as positive numbers": Case("Type,Amount\nSale,9\nRefund,2\n", BANK, "type", "a=7"),
    "one of two sides": Case(
        "Text,Paid In,Withdrawn\nx,9,\ny,,2\n", "--set account=a --column 'credit=Paid In'", "debit", "a=7"
    ),
    "currencies under any header": Case("Amount,Unit\n1,EUR\n2,USD\n", BANK, "currency", "a|EUR=1 a|USD=2"),
    "another currency than the flag's": Case(
        "Amount,Devise\n1,CHF\n", BANK + " --set currency=EUR", "currency", "a|CHF=1"
    ),
    "the currency of another amount": Case(
        "Amount,Currency,Local amount,Local currency\n1,GBP,2,USD\n",
        BANK + " --column 'amount=Local amount'", "currency, columns", "a|USD=2",
    ),
    "a currency in only some rows": Case("Amount,Currency\n1,a\n2,\n", BANK, "empty cells", "a|a=3"),
    "two accounts": Case("Product,Amount\nCurrent,1\nSavings,2\n", BANK, "account", "Current=1 Savings=2"),
    "unread dates": Case("When,type,sku,qty\n2026-01-02,arrival,x,1\n2026-01-01,count,x,5\n", "", "date", "x=6"),
    "locations": Case("sku,Lagerort,qty\nx,A,1\nx,B,2\n", "--type arrival", "location", "x|A=1 x|B=2"),
    "mixed units": Case("type,sku,qty,UoM\narrival,x,5,kg\narrival,x,500,g\n", "", "product", "x+kg=5 x+g=500"),
    "an unread balance": Case("Amount,Saldo\n5,105\n-20,85\n", BANK, "balance", "a=85"),
    # Rows
    "a total at the foot": Case("Text,Amount\nPay,2400.00\nRent,-950\nPosition,1450\n", BANK, "totals", "a=1450"),
    "a total at the top": Case("Text,Amount\nPeriod,7\nPay,10\nTea,-3\n", BANK, "totals", "a=7"),
    "sums in and out": Case("Text,Amount\nPay,10\nTea,-3\nIn,10\nOut,-3\nLeft,7\n", BANK, "totals", "a=7"),
    "a balance at the top": Case(
        "Text,Amount\nDevir,50\nTea,-3\n", BANK, "totals", "a=47", (OWN + "deposit,a,50\n", "b", "")
    ),
    "a balance at the foot": Case(
        "Text,Amount\nTea,-3\nBakiye,47\n", BANK, "totals", "a=47", (OWN + "deposit,a,50\n", "b", "")
    ),
    "a subtotal": Case(
        "account,amount\na,1\na,2\na Total,3\nb,4\nGrand Total,7\n", "--type deposit", "totals", "a=3 b=4"
    ),
    "a closing balance": Case("Text,Amount\nPay,10\nClosing balance,60\n", BANK, "totals", "a=60"),
    "a balance in other words": Case("Text,Amount\nPay,10\nYour balance today,60\n", BANK, "totals", "a=10"),
    "keys that look alike": Case(OWN + "deposit,Ann,1\ndeposit,ann,2\n", "", "keys", "Ann=1 ann=2"),
    "two counts": Case("sku,qty\nmug,1\nmug,2\n", "--type count", "counts", "mug=2"),
    "a target of a deposit": Case("type,account,to,amount\ndeposit,a,b,1\n", "", "to", "a=1"),
    # A statement
    "a statement that does not start at zero": Case(
        "Amount,Balance\n5,105\n-20,85\n", BANK, "balance, refusals", "a=85"
    ),
    "one that starts below zero": Case("Amount,Balance\n5,-45\n-20,-65\n", BANK, "balance, refusals", "a=-65"),
    "one without balances": Case("Amount\n5\n-20\n", BANK, "refusals", "a=485"),
    "one that goes below zero": Case("Amount\n-20\n", BANK, "refusals", "a=-15", (OWN + "deposit,a,5\n", "b", "")),
    "one that shows what is owed": Case("Amount,Balance\n-5,5\n-20,25\n7,18\n", BANK, "balance", "a=18"),
    "one from the books, where a debit comes in": Case(
        "Debit,Credit,Balance\n50,,60\n,20,40\n", "--set account=a", "balance / balance", "a=40"
    ),
    "one whose balances do not follow its dates": Case(
        "Date,Amount,Balance\n2026-03-03,50,60\n2026-03-02,-5,55\n2026-03-04,-1,54\n",
        BANK, "balance, refusals", "a=54",
    ),
    "one whose balances are no numbers": Case("Amount,Balance\n5,50.00 OD\n", BANK, "balance", "a=5"),
    "one with a gap": Case("Amount,Balance\n5,5\n20,26\n", BANK, "balance", "a=25"),
    "one with no balance to open": Case(
        "Amount,X\n5,105\n", BANK + " --opening-balance --ignore X", "opening", "a=105"
    ),
    "another opening": Case("Amount\n2\n", BANK + " --opening 9", "opening", "a=7", (OWN + "deposit,a,5\n", "b", "")),
    "nothing but refusals": Case("sku,location,to,qty\nx,Vendors,WH,9\ny,WH,Customers,1\n", "", "refusals", ""),
    "a count on a day with movements": Case(
        "date,type,sku,qty\n2020-03-04 08:00,count,x,90\n", "", "counts", "x=20",
        ("date,type,sku,qty\n2020-03-04 16:00,arrival,x,20\n", "b", ""),
    ),
    "a movement on a day with a count": Case(
        "date,type,sku,qty\n2020-03-04,arrival,x,9\n", "", "counts", "x=20",
        ("date,type,sku,qty\n2020-03-04,count,x,20\n", "b", ""),
    ),
    # Earlier files
    "a copy": Case(OWN + "deposit,a,5\n", "", "known file", "a=5", (OWN + "deposit,a,5\n", "b", "")),
    "a copy with ids": Case("id," + OWN + "1,deposit,a,5\n", "", "known file", "a=5", (OWN + "deposit,a,5\n", "b", "")),
    "other flags": Case(
        "Amount\n5\n", "--set account=b --type deposit", "known file", "a=5", ("Amount\n5\n", "f", BANK)
    ),
    "other flags for a copy": Case(
        "Amount;Fee\n5;1\n", BANK + " --column fee=Fee", "known file", "a=5",
        ("Amount,Fee\n5,1\n", "b", BANK + " --ignore Fee"),
    ),
    "an opening balance too late": Case(
        "Amount,Balance\n5,9\n", BANK + " --opening-balance", "known file", "a=5",
        ("Amount,Balance\n5,9\n", "f", BANK + " --ignore Balance"),
    ),
    "memos too late": Case(
        "Amount,Text\n5,x\n", BANK + " --column memo=Text", "known file", "a=5", ("Amount,Text\n5,x\n", "f", BANK)
    ),
    "a known name": Case(OWN + "deposit,a,5\ndeposit,a,1\n", "", "batch", "a=6", (OWN + "deposit,a,5\n", "f", "")),
    "a row that is gone": Case(OWN + "deposit,a,1\n", "--amend", "batch", "a=6", (OWN + "deposit,a,5\n", "f", "")),
    "a renamed, longer file": Case(
        OWN + "deposit,a,5\ndeposit,a,1\n", "--amend", "overlap", "a=6", (OWN + "deposit,a,5\n", "b", "")
    ),
    "an overlap": Case(
        "Date,Amount\n2026-01-02,5\n2026-01-03,1\n", BANK, "overlap", "a=6", ("Date,Amount\n2026-01-02,5\n", "b", BANK)
    ),
    "a row that the bank has moved to another day": Case(
        "Date,Amount\n2026-01-02,5\n2026-01-05,3\n2026-01-06,1\n", BANK, "overlap / changed rows", "a=9",
        ("Date,Amount\n2026-01-02,5\n2026-01-04,3\n", "b", BANK),
    ),
    "an overlap with a file that has times": Case(
        "Date,Amount\n2026-01-02,5\n2026-01-03,1\n", BANK, "changed rows", "a=8",
        ("Date,Amount\n2026-01-02 09:00,2\n2026-01-02 10:00,5\n", "b", BANK),
    ),
    "an export with other ids": Case(
        "id,Date,Amount\nx,2026-01-03,5\ny,2026-01-04,3\nz,2026-01-06,1\n", BANK, "changed rows", "a=11",
        ("id,Date,Amount\na,2026-01-02,2\nb,2026-01-03,5\nc,2026-01-04,3\n", "b", BANK),
    ),
    "a pending row that comes again under a new id": Case(
        "id,Date,Amount\na,2026-01-02,2\ny,2026-01-04,3\nz,2026-01-06,1\n", BANK, "changed rows", "a=6",
        ("id,Date,Amount\na,2026-01-02,2\np,2026-01-03,3\n", "b", BANK),
    ),
    "an export in another time zone": Case(
        "Date,Amount\n2026-01-02 11:00,5\n2026-01-03 11:00,3\n2026-01-04 11:00,1\n", BANK, "changed rows", "a=9",
        ("Date,Amount\n2026-01-02 10:00,5\n2026-01-03 10:00,3\n", "b", BANK),
    ),
    "a second source for the same days": Case(
        "Date,Amount\n2026-01-01,4\n2026-01-05,3\n", BANK, "", "a=15",
        ("Date,Amount\n2026-01-02,5\n2026-01-03,3\n", "b", BANK),
    ),
    "a currency in another case": Case(
        "Amount,Currency\n2,usd\n", BANK, "keys", "a|USD=7", ("Amount,Currency\n5,USD\n", "b", BANK)
    ),
    "no currency any more": Case("Amount\n2\n", BANK, "keys", "a|USD=7", ("Amount,Currency\n5,USD\n", "b", BANK)),
    "a currency at last": Case("Amount,Currency\n2,USD\n", BANK, "keys", "a=7", ("Amount\n5\n", "b", BANK)),
    "a day that two files with times share": Case(
        "Date,Amount\n2026-01-02 15:00,5\n", BANK, "", "a=12",
        ("Date,Amount\n2026-01-02 09:00,2\n2026-01-02 10:00,5\n", "b", BANK),
    ),
    "an equal row that the balance shows to be new": Case(
        "Date,Amount,Balance\n2026-01-02,5,10\n2026-01-03,1,11\n", BANK, "overlap", "a=11",
        ("Date,Amount,Balance\n2026-01-02,5,5\n", "b", BANK),
    ),
    "an id with other values": Case(
        "id," + OWN + "1,deposit,a,6\n2,deposit,a,1\n", "", "ids", "a=6", ("id," + OWN + "1,deposit,a,5\n", "b", "")
    ),
    "an id on another account": Case(
        "id," + OWN + "1,deposit,b,5\n2,deposit,a,1\n", "", "ids", "a=6", ("id," + OWN + "1,deposit,a,5\n", "f", "")
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def options_of():
    """Makes `Options` of flags, as the command line does."""
    command = typer.main.get_command(cli)

    def parse(flags):
        found = []

        def stop(call, vocabulary, file, options, is_undo):
            found.append(options)
            raise typer.Exit

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(commands, "_apply", stop)
            command.main(["ledger", "apply", "f", *shlex.split(flags)], standalone_mode=False)
        return found[0]

    return parse


def pasted(choice):
    return (
        re.sub(rf"\b{choice.asks}\b", TYPED[choice.asks], choice.flags()) if choice.asks else choice.flags()
    )


@pytest.mark.parametrize("name", ASKED)
def test_each_offer_settles_its_question_and_the_first_ones_give_the_right_result(name, options_of):
    case = ASKED[name]
    vocabulary = STOCK if "sku" in str(case.content) else LEDGER

    def asked(flags):
        try:
            apply_file(system, vocabulary, as_file(case.content), options_of(flags), name="f")
        except BadFile as error:
            assert error.questions, (flags, str(error))
            return error.questions
        return []

    with Sandbox(app) as system:
        if case.before:
            apply_file(
                system, vocabulary, as_file(case.before[0]), options_of(case.before[2]), name=case.before[1]
            )
        flags, rounds, before = case.flags, [], totals(system)
        while questions := asked(flags):
            assert totals(system) == before and len(rounds) < 4
            for question in questions:
                assert question.choices
                for choice in question.choices:
                    if choice.asks != "HEADER" or "X" in str(case.content):
                        again = asked(f"{flags} {pasted(choice)} --dry-run")
                        assert question.text not in [each.text for each in again], choice
            rounds.append(", ".join(question.topic for question in questions if question.printed))
            flags += "".join(f" {pasted(question.choices[0])}" for question in questions if question.printed)
        right = {key: Decimal(total) for key, total in (each.split("=") for each in case.totals.split())}
        assert (" / ".join(rounds), totals(system)) == (case.rounds, right)


# For each file: its flags, the topic, and for each answer its flags, what it is said to book, and the balance.
UNPROVED = {
    "a card, whose charges are positive": (
        "Text,Amount\nGrocer,58.65\nRepaid,-80.00\n", "--set account=a --overdraft 99", "type",
        [("--positive deposit", "1 adds 58.65", "-21.35"), ("--positive withdrawal", "1 subtracts 58.65", "21.35")],
    ),
    "a card with kinds": (
        "Type,Amount\nPurchase,5.00\nPayment,-8.00\n", "--set account=a --overdraft 9 --ignore-rest", "kind",
        [("--positive deposit", "to +5.00 in 1 row", "-3"), ("--positive withdrawal", "to -5.00 in 1 row", "3")],
    ),
    "sales, which a buyer pays": (
        "Type,Amount\nSale,5.00\nReturn,2.00\n", "--set account=a --overdraft 9", "kind",
        [
            ("--kind Sale=deposit --kind Return=withdrawal", "Row 1 adds 5.00", "3"),
            ("--kind Sale=withdrawal --kind Return=deposit", "Row 1 subtracts 5.00", "-3"),
        ],
    ),
    "payouts that are on their way": (
        "Status,Amount\npaid,76.80\nin_transit,6.00\npending,4.00\n", BANK, "status",
        [("--where Status=paid", "Row 2 is not booked", "76.80"), ("--ignore Status", "+86.80 in 3 rows", "86.80")],
    ),
    "a total that has its fee in it": (
        "Total,Fee\n200.00,\n-100.00,1.75\n", BANK + " --column amount=Total", "fee",
        [("--ignore Fee", "Row 2 subtracts 100.00", "100"), ("--column fee=Fee", "Row 2 subtracts 101.75", "98.25")],
    ),
    "cents by the header": (
        "amount_cents\n50\n", BANK + " --column amount=amount_cents", "cents",
        [("--cents", "Row 1 adds 0.50", "0.50"), ("--no-cents", "Row 1 adds 50.", "50")],
    ),
    "cents with fees and balances": (
        "Pence,Fee,Balance\n12550,50,12500\n-1999,0,10501\n", BANK + " --column amount=Pence --column fee=Fee", "cents",
        [("--cents", "+125.00 in 1 row, -19.99", "105.01"), ("--no-cents", "+12500 in 1 row, -1999", "10501")],
    ),
    "two sides with unknown headers": (
        "Borç;Alacak\n;9,00\n2,50;\n", "--set account=a --overdraft 9", "amount",
        [
            ('--column debit=Borç --column credit=Alacak', "Row 1 adds 9.00", "6.50"),
            ('--column debit=Alacak --column credit=Borç', "Row 1 subtracts 9.00", "-6.50"),
        ],
    ),
    "a last row without a balance": (
        "Date,Amount,Balance\n2026-03-03,-3,\n2026-03-02,-1,8\n2026-03-01,9,9\n", BANK, "pending",
        [("--skip-rows 1", "Row 1 is not booked", "8"), ("--keep-rows 1", "Row 1 subtracts 3", "5")],
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", UNPROVED)
def test_a_question_that_the_file_cannot_settle_shows_what_each_answer_books(name, options_of):
    content, flags, topic, answers = UNPROVED[name]
    for place, (answer, books, balance) in enumerate(answers):
        with Sandbox(app) as system:
            with pytest.raises(BadFile) as raised:
                apply_file(system, LEDGER, as_file(content), options_of(flags), name="f")
            question = raised.value.questions[0]
            choice = question.choices[place]
            assert (question.topic, question.is_unproved, choice.flags()) == (topic, True, answer)
            assert books in choice.books and f"{answer}\n      {choice.books}" in str(question)
            assert not re.search("^ *--", str(question), re.MULTILINE)
            apply_file(system, LEDGER, as_file(content), options_of(f"{flags} {answer}"), name="f")
            assert totals(system) == {"a": Decimal(balance)}


@pytest.mark.parametrize(
    "content",
    [
        "Amount\n125.50\n300\n",
        "Amount\n1000\n400\n",
        'Amount\n"1,200,000"\n300\n',
        "Amount\n$125\n$300\n",
        "Amount,Currency\n500,JPY\n",
    ],
)
def test_numbers_alone_raise_no_question_about_cents(content):
    assert read(content, **SIGNED)


def test_cents_are_refused_where_they_make_no_sense():
    assert "has decimals, so it is not in cents" in refusal("Amount\n1250\n12.00\n", cents=True, **SIGNED)
    assert "has no cents" in refusal("sku,qty\nx,1\n", STOCK, type="count", cents=True)


def test_a_column_that_is_zero_or_the_amount_is_no_balance():
    assert read("Amount,Other\n44.50,0\n-20.00,-20.00\n", ignore_rest=True, **SIGNED)


HARMLESS = {
    "empty and zero": "Amount,Fee,Tax,\n1,0.00,-,\n2,,$0,\n",
    "plain text": "Amount,Description,Payee\n1,Pending Ltd,x\n2,A failed order,y\n4,New Balance shoes,z\n",
    "all that the balance proves": "Amount,Running Balance,Fee,Status,\n10,10,0,Done,x\n-4,6,0.50,Pending,y\n",
    "a sum that the balance proves": "Text,Amount,Balance\nx,1,1\nTotal,2,3\nz,3,6\n",
    "two equal payments": "Text,Amount\nPay,5\nPay,5\n",
    "a payment that empties the account": "Text,Amount\nPay,10\nPay,5\nOut,-15\n",
    "interest": "Text,Amount\nPay,10\nInterest on credit balance,1\n",
    "a name with such a word": "Text,Amount\nTotal Energies,5\nBalance board,3\nTea,1\n",
}  # fmt: skip


@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_in_no_doubt_needs_no_answer(store, case):
    result = apply(store, HARMLESS[case], **SIGNED)
    assert result.ok and result.counts()["applied"] == HARMLESS[case].count("\n") - 1


SUGGESTS_NOTHING = {
    "a fee rate": "Amount,Fee rate,Fee currency\n1,2.9,EUR\n",
    "a fee beside an equal net": "Amount,Fee,Net\n10,1,10\n",
    "a foreign amount": "Amount,Currency,Local amount,Local currency\n1,GBP,2,USD\n1,GBP,1,GBP\n",
    "one currency": "Amount,Währung\n1,EUR\n2,EUR\n",
    "all completed": "Amount,Status\n1,Completed\n2,Completed\n",
    "a state of the USA": "Amount,State\n1,Ohio\n2,Texas\n",
    "directions that agree with the signs": "Amount,Af Bij\n2,Bij\n-1,Af\n",
    "sizes and grades": "Amount,Size,Grade\n1,S,C\n2,M,A\n",
    "a due date": "Amount,Due date\n-1,2026-01-01\n2,2026-01-02\n",
}


@pytest.mark.parametrize("case", SUGGESTS_NOTHING)
def test_other_columns_are_one_question_that_shows_their_values(case):
    content = SUGGESTS_NOTHING[case]
    said = refusal(content, **SIGNED)
    assert "--ignore-rest" in said and "questions" not in said
    assert f'"{content.splitlines()[1].split(",")[-1]}"' in said
    assert read(content, ignore_rest=True, **SIGNED)


@pytest.mark.parametrize("content", ["Amount,\n1,x\n", "Amount,Fee\n9,1\n", "Amount,Status\n1,Bounced\n"])
def test_ignore_rest_answers_no_column_that_lacks_a_header_or_suggests_something(content):
    assert "--ignore " in refusal(content, ignore_rest=True, **SIGNED)


@pytest.mark.parametrize("rows", ["50,1,\n100,2,\n", "50,1,\n100,2,148\n", "50,1,50\n100,2,150\n7,1,\n"])
def test_a_balance_column_that_does_not_cover_every_row_proves_nothing(store, rows):
    with pytest.raises(BadFile, match="fee=Fee"):
        apply(store, "Amount,Fee,Balance\n" + rows, opening_balance=True, **SIGNED)


def test_a_balance_does_not_excuse_unread_dates(store):
    with pytest.raises(BadFile, match="date=When"):
        apply(store, "When,Amount,Balance\n2026-01-02,1,1\n2026-01-03,1,2\n", **SIGNED)


@pytest.mark.parametrize(
    ("header", "is_amount"),
    [
        *(
            (header, True)
            for header in ("Amount (EUR)", "Amount [€]", "Amount EUR", "amount in USD", "Amount($)")
        ),
        *(
            (header, False)
            for header in ("Amount (fee)", "Amount (tax)", "Amount VAT", "Amount %", "Amount (cents)")
        ),
    ],
)
def test_only_a_whole_header_names_a_role(header, is_amount):
    roles = preview(LEDGER, as_file(f"type,account,{header}\ndeposit,a,1\n"), Options()).roles
    assert ("amount" in roles) == is_amount


@pytest.mark.parametrize(
    "title", ["Account,7,Balance,100.00,Date,2026-01-31", "Account,Type,Amount,31 Jan 2026"]
)
def test_a_row_with_an_amount_or_a_date_is_not_the_header(title):
    assert preview(LEDGER, as_file(f"{title}\nText,Notes,Amount\nx,y,5\n"), Options()).header[0] == "Text"


def test_a_flag_may_name_a_header_that_is_a_date():
    assert read("sku,31.03.2026\nx,5\n", STOCK, type="count", columns={"quantity": "31.03.2026"}) == [
        ("count", "x", 5)
    ]


@pytest.mark.parametrize("row", ["M\ufffdller,,b", "a,\ufffd,b", "a,,M\ufffdller"])
def test_a_key_that_has_lost_a_letter_is_invalid(row):
    said = ""
    try:
        plan(f"account,currency,to,amount\n{row},5\n")
    except BadFile as error:
        said = str(error)
    assert "a wrong encoding has replaced a letter" in said


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("OFXHEADER:100\nDATA:OFXSGML\n\n<OFX>\n<NAME>Caf\xe9, Bar\n", "OFX"),
        ('<?xml version="1.0"?>\n<?OFX OFXHEADER="200"?>\n<OFX>', "OFX"),
        ("{1:F01}{4:\r\n:20:1\r\n:25:NL00\r\n:60F:C260301EUR0,00\r\n", "MT940"),
        ('<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.02">', "CAMT"),
        ("!Type:Bank\nD03/03/26\nT-5.00\n^\n", "QIF"),
    ],
)
def test_another_format_is_named(content, name):
    assert f"The file is {name}" in refusal(content.encode("cp1252"))


@pytest.mark.parametrize("keys", ["COP\nСОР", "12\n۱۲", "کیک\nكيك", "acme inc\nacme inc."])
def test_keys_that_look_alike(keys):
    assert "look alike" in refusal(f"account\n{keys}\n", type="deposit", set={"amount": "1"})


def test_rows_that_are_skipped_are_no_evidence():
    content = "type,account,amount,fee,unit\ndeposit,a,1,0,\nnote,a,1,2,USD\n"
    for options in ({"kinds": {"note": "skip"}}, {"where": {"Type": ["DEPOSIT"]}}, {"skip_rows": [2]}):
        assert read(content, **options) == [("deposit", "a", 1)]


def test_a_net_column_confirms_a_fee_that_is_paid_back():
    assert read(
        "Amount,Fee,Net\n9,1,8\n8,1,7\n-5,-1,-4\n", columns={"fee": "Fee"}, ignore_rest=True, **SIGNED
    )


def test_fees_that_cannot_be_subtracted():
    assert "fee of a transfer" in refusal("from,to,amount,fee\na,b,5,1\n", columns={"fee": "fee"})
    assert "not in the row's currency" in refusal(
        "Amount,Currency,Fee\n9,EUR,2 USD\n", columns={"fee": "Fee"}, **SIGNED
    )


def test_a_signed_kind_among_unsigned_ones():
    content = "type,sku,qty\nsale,x,3\nfix,x,-2\nfix,x,1\n"
    rows = read(content, STOCK, kinds={"sale": "departure", "fix": "signed"})
    assert [row[::2] for row in rows] == [("departure", 3), ("departure", 2), ("arrival", 1)]
    assert "--kind fix=signed" in refusal(content, STOCK, kinds={"sale": "departure", "fix": "arrival"})


def test_a_word_on_only_some_amounts():
    content, options = "account,amount\na,5.00\na,9.00CR\n", {"kinds": {"CR": "deposit"}}
    assert "has no word for its direction" in refusal(content, **options)
    assert read(content, positive="withdrawal", **options) == [("withdrawal", "a", 5), ("deposit", "a", 9)]
    assert "--kind CR=deposit" in refusal(content, positive="withdrawal")
    assert "cannot be of the kind" in refusal("account,amount\na,-9 CR\n", **options)


def test_a_newest_first_file_runs_backward_within_each_day():
    content = "date,type,sku,qty\n2026-01-02,count,x,7\n2026-01-02,departure,x,3\n2026-01-01,arrival,x,9\n"
    assert list(plan(content, STOCK).sequence) == [2, 1, 0]
    assert list(plan(content, STOCK, order="file").sequence) == [0, 1, 2]
    assert list(plan(content + "2026-01-03,arrival,x,1\n", STOCK).sequence) == [2, 0, 1, 3]


@pytest.mark.parametrize("row", ["2026-01-05,x,1.50", "2026-01-05;x, y;1,50", "2026-01-05\tx;y\t1.50"])
def test_a_file_without_a_header(row):
    assert "--no-header" in refusal(f"{row}\n{row}\n", **SIGNED)
    rows = read(
        f"{row}\n{row}\n", no_header=True, columns={"date": "1", "amount": "3"}, ignore=["2"], **SIGNED
    )
    assert rows == [("deposit", "a", Decimal("1.5"))] * 2


def test_questions_are_data_and_a_file_that_stops_has_a_preview():
    content = "Statement\nType,Wer,Amount\nPOS,a,5\n"
    with pytest.raises(BadFile) as raised:
        plan(content)
    questions = msgspec.to_builtins(pickle.loads(pickle.dumps(raised.value)).questions)
    assert [question["topic"] for question in questions] == ["account", "kind", "kind", "columns"]
    assert questions[2]["columns"] == ["Type"]
    assert questions[2]["choices"][1] == {
        "label": "withdrawal",
        "change": {"kinds": {"POS": "withdrawal"}},
        "asks": "",
        "books": "",
    }
    for options in (Options(), Options(columns={"date": "gone"}), Options(type="nonsense")):
        shown = preview(LEDGER, as_file(content), options)
        assert (shown.header[1], shown.rows, shown.roles) == (
            "Wer",
            [["POS", "a", "5"]],
            {"type": [0], "amount": [2]},
        )
