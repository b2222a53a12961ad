import datetime
import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pytest

from inturn.apps.intake import Options
from inturn.apps.intake.readers import json_rows, workbook
from inturn.apps.intake.readers.choose import open_table
from inturn.apps.ledger import LEDGER
from tests.intake.helpers import as_file, plan, plan_file, read, refusal

CLEAN = "type,account,to,amount\ndeposit,007,,10.5\ntransfer,007,zoë,0.1\n"
ROWS = [("deposit", "007", Decimal("10.5")), ("transfer", "007", Decimal("0.1"), "zoë")]
HEADER = ["type", "account", "to", "amount"]
CELLS = [HEADER, ["deposit", "007", None, 10.5], ["transfer", "007", "zoë", 0.1]]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in CELLS[1:]]


def xlsx_of(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "semicolons, decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "padded": CLEAN.replace(",", " ,\u00a0"),
    "padded quotes": 'type,account,to,amount\n "deposit" , "007" , "" , "10.5" \ntransfer,007,zoë,0.1',
    "letter case": CLEAN.replace("type,account", "TYPE,Account").replace("deposit", "DePosit"),
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n,,,\n \n"),
    "title": "Payments; March, 2026\nAccount,main\n\n" + CLEAN,
    "title in brackets": "[Export]\n" + CLEAN,
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "rows end in a separator": CLEAN.replace("5\n", "5,\n").replace("1\n", "1,\n"),
    "all lines end in a separator": CLEAN.replace("\n", ",\n"),
    "JSON Lines": "".join(json.dumps(row) + "\n\n" for row in OBJECTS),
    "JSON Lines, BOM, CRLF": "\ufeff" + "\r\n".join(map(json.dumps, OBJECTS)),
    "JSON Lines, CR": "\r".join(map(json.dumps, OBJECTS)),
    "JSON": json.dumps(OBJECTS),
    "JSON, indented": json.dumps(OBJECTS, indent=2, ensure_ascii=False),
    "JSON in an envelope": json.dumps({"count": 2, "rows": OBJECTS}),
    "JSON without nulls": json.dumps([{k: v for k, v in row.items() if v} for row in OBJECTS]),
    "xlsx": xlsx_of(CELLS),
    "xlsx, title and margin": xlsx_of([["Payments"], [], *([None, *row] for row in CELLS)]),
    "xlsx, cover sheets": xlsx_of([], [["Read me"]], CELLS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows_and_ids(form):
    assert read(FORMS[form]) == ROWS
    assert list(plan(FORMS[form]).rows.ids) == list(plan(CLEAN).rows.ids)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_is_skipped_in_any_encoding(encoding):
    assert read(("\ufeff" + json.dumps(OBJECTS)).encode(encoding), encoding=encoding) == ROWS


def test_a_stream_that_cannot_seek():
    class Pipe(io.RawIOBase):
        readinto = as_file(xlsx_of(CELLS)).readinto

    assert plan_file(LEDGER, Pipe(), Options(), "x").rows.keys == ["007", "007"]


def test_the_callers_file_stays_open_even_after_an_error():
    file = as_file(CLEAN + "x" * 200_000)
    with pytest.raises(ValueError, match="limit"):
        plan_file(LEDGER, file, Options(), "x")
    assert not file.closed


def test_quoted_cells_keep_separators_quotes_and_line_ends():
    with open_table(
        as_file('a,b\r\n"x,y","say ""hi""\r\nagain" \r\n5" pipe,\r\n'), Options(), lambda _: 0
    ) as table:
        assert list(table.rows()) == [(2, ["x,y", 'say "hi"\r\nagain ']), (4, ['5" pipe', ""])]


@pytest.mark.parametrize("later", ["plain", '"quoted"'])
def test_a_stray_quote_swallows_no_rows(later):
    content = f'type,account,amount,note\ndeposit,a,1,"open\ndeposit,b,2,{later}\n'
    assert "line 2 opens a quote" in refusal(content, skip_invalid=True)


@pytest.mark.parametrize(
    "content",
    [
        "type,account,amount\ndeposit,a,1,200.50\n",
        "type,account,amount,note\ndeposit,a,1,200.50,\ndeposit,a,5,\n",
        "type,account,amount,\ndeposit,a,1,200.50\n",
        "type,account,amount,note\ndeposit,a,1,200.50,\n",
    ],
)
def test_an_unquoted_thousands_comma_is_not_read_as_one(content):
    assert "must stand in quotes" in refusal(content)


def test_a_quoted_one_is_fine_before_a_stray_separator():
    assert read('type,account,amount\ndeposit,a,"1,200.50",\n') == [("deposit", "a", Decimal("1200.5"))]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_flag(encoding):
    assert "--encoding" in refusal(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding) == ROWS


@pytest.mark.parametrize("encoding", ["klingon", "hex", "a\0b"])
def test_an_unknown_encoding(encoding):
    assert "no known encoding" in refusal(CLEAN, encoding=encoding)


def test_json_numbers_never_pass_through_a_float():
    content = '{"type": "deposit", "account": 12345678901234567890, "amount": 12345678901234567.891}'
    assert read(content, decimal_comma=True) == [
        ("deposit", "12345678901234567890", Decimal("12345678901234567.891"))
    ]


@pytest.mark.parametrize(
    ("members", "why"),
    [
        ('"account": {"id": 1}, "amount": 1', "is an object"),
        ('"account": true, "amount": 1', "is true"),
        ('"account": "a", "amount": NaN', "is NaN"),
        ('"account": "a", "amount": 1e999999999', "not a number"),
        ('"account": "a", "amount": 1, "amount": 2', "stands twice"),
        ('"account": "\\ud800", "amount": 1', "not valid Unicode"),
        ('"account": "a", "amount": ', "not valid JSON"),
    ],
)
def test_a_json_line_that_cannot_be_used_is_an_invalid_row(members, why):
    content = (
        f'{{"type": "deposit", "account": "b", "amount": 2, "tags": [1]}}\n{{"type": "deposit", {members}}}\n'
    )
    assert why in refusal(content)
    assert "row 2 (line 2)" in refusal(content)
    assert read(content, skip_invalid=True, ignore_rest=True) == [("deposit", "b", 2)]


def test_a_spreadsheet_shows_15_digits_and_keeps_its_own_dates():
    rows = [
        ["date", "account", "amount"],
        [datetime.datetime(2026, 3, 2, 9, 30), 7, 0.1 + 0.2],
        ["03/03/2026", "007", "1,5"],
    ]
    options = {"type": "deposit", "date_format": "%d/%m/%Y"}
    assert read(xlsx_of(rows), **options) == [
        ("deposit", "7", Decimal("0.3")),
        ("deposit", "007", Decimal("1.5")),
    ]
    assert [datetime.date.fromordinal(day).day for day in plan(xlsx_of(rows), **options).rows.days] == [2, 3]


def test_a_card_number_that_a_spreadsheet_has_rounded_is_no_key():
    assert "15 digits" in refusal(xlsx_of([HEADER, ["deposit", 4111111111111111, None, 1]]))


def test_two_sheets_of_rows_need_a_choice():
    book = xlsx_of(CELLS[:2], CELLS)
    assert '"S1", "S2".\n' in (said := refusal(book)) and "--sheet S1\n" in said
    assert read(book, sheet="s2") == ROWS
    assert "no sheet" in refusal(book, sheet="S3")


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


UNREADABLE = {
    "empty": ("", "is empty"),
    "empty workbook": (xlsx_of([]), "is empty"),
    "no header": ("deposit,a,1\n", "--no-header"),
    "long row": (CLEAN + "x," * 70_000, "line 4 is longer than the limit"),
    "long JSON line": (FORMS["JSON Lines"] + json.dumps({"a": "x" * 140_000}), "longer than the limit"),
    "long JSON row": (json.dumps([{"a": "x" * 140_000}]), "longer than the limit"),
    "deep JSON": ("[" * 100_000, "nested deeper"),
    "deep JSON line": ('{"a":' * 33 + "1" + "}" * 33, "nested deeper"),
    "cut JSON": (json.dumps(OBJECTS, indent=1)[:-9], "not valid JSON"),
    "JSON of lists": ("[[1, 2]]", "must be an object"),
    "JSON with two lists": (json.dumps({"a": OBJECTS, "b": OBJECTS}), "several lists"),
    "cut workbook": (xlsx_of(CELLS)[:-100], "Save it again"),
    "workbook with a hole": (xlsx_of(CELLS)[:100] + xlsx_of(CELLS)[120:], "Save it again"),
    "hollow workbook": (zipped("xl/workbook.xml", "<"), "Save it again"),
    "zip": (zipped("a.csv", CLEAN), "no xlsx workbook"),
    "xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "old xls"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_what_cannot_be_read_says_why(case):
    content, why = UNREADABLE[case]
    assert why in refusal(content)


def test_a_far_stray_cell_is_refused_before_the_grid_is_made():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["Z1000000"] = "type", "x"
    book.save(file := io.BytesIO())
    assert "1,000,000 rows by 26 columns" in refusal(file.getvalue())


def test_size_limits(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(json_rows, "MAX_JSON_CHARACTERS", 100)
    assert "unpacks to more than the limit" in refusal(FORMS["xlsx"])
    assert "Write it as JSON Lines" in refusal(FORMS["JSON"])


def test_error_cells_and_merged_cells_do_not_pass_for_empty_ones():
    rows = [["type", "account", "amount", "currency", "note"]]
    rows += [["deposit", "a", 1, currency, "#REF!"] for currency in ("#N/A", "EUR", None)]
    book = openpyxl.load_workbook(as_file(xlsx_of([["#N/A"]], [[], *([None, *row] for row in rows)])))
    book["S2"].merge_cells("E4:E5")
    book.save(file := io.BytesIO())
    message = refusal(file.getvalue())
    assert "2 of 3 rows" in message
    assert 'row 1 (line 3), column "currency" holds a formula\'s error' in message
    assert 'row 3 (line 5), column "currency" is merged' in message
