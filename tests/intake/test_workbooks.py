"""xls and ods, and the limits that hold for every kind of workbook."""

import datetime
import io
import sys
import zipfile
from decimal import Decimal

import pytest
import xlwt

from inturn.apps.intake.readers import workbook
from tests.intake.helpers import plan, read, refusal

HEADER = ["date", "type", "account", "amount", "currency"]
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def xlsx(rows, strings="", after=""):
    def relation(kind, target):
        return f'<Relationships><Relationship Id="a" Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>'

    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("account", "amount", "note"))
    sheet = '<sheet name="S" sheetId="1" r:id="a"/>'
    data = f"<sheetData><row>{header}</row>{rows}</sheetData>{after}"
    return zipped(
        {
            "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{RELATIONS}"><sheets>{sheet}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/s.xml"),
            "xl/sharedStrings.xml": f"<sst {MAIN}>{strings}</sst>",
            "xl/worksheets/s.xml": f"<worksheet {MAIN}>{data}</worksheet>",
        }
    )


def text(value, more=""):
    return f'<table:table-cell office:value-type="string" {more}><text:p>{value}</text:p></table:table-cell>'


def ods(*rows, repeat=1):
    body = f"<table:table-row>{''.join(map(text, HEADER))}</table:table-row>" + "".join(
        f'<table:table-row table:number-rows-repeated="{repeat}">{row}</table:table-row>' for row in rows
    )
    table = f'<office:body><office:spreadsheet><table:table table:name="S">{body}</table:table></office:spreadsheet>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:body></office:document-content>",
        }
    )


def xls(*rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    for line, row in enumerate([["Statement"], HEADER, *rows]):
        for column, value in enumerate(row):
            style = "yyyy-mm-dd" if isinstance(value, datetime.date) else "General"
            sheet.write(line, column, value, xlwt.easyxf(num_format_str=style))
    book.save(file := io.BytesIO())
    return file.getvalue()


DEPOSIT = (
    '<table:table-cell office:value-type="date" office:date-value="2026-03-02"/>'
    + text("deposit")
    + text("007")
    + '<table:table-cell office:value-type="float" office:value="0.1"/>'
)


def test_xls_and_ods_give_the_rows_and_ids_of_csv():
    csv = ",".join(HEADER) + "\n2026-03-02,deposit,007,0.1,EUR\n"
    for book in (ods(DEPOSIT + text("EUR")), xls([datetime.date(2026, 3, 2), "deposit", "007", 0.1, "EUR"])):
        assert read(book) == [("deposit", "007|EUR", Decimal("0.1"))]
        assert list(plan(book).rows.ids) == list(plan(csv).rows.ids)


def test_errors_and_merged_cells_of_an_ods_are_not_empty_cells():
    message = refusal(
        ods(
            DEPOSIT + text("EUR", 'table:number-rows-spanned="2"'),
            DEPOSIT + "<table:covered-table-cell/>",
            DEPOSIT + text("", 'office:string-value="" calcext:value-type="error"'),
        )
    )
    assert 'row 2 (line 3), column "currency" is merged' in message
    assert 'row 3 (line 4), column "currency" holds a formula' in message


def test_an_empty_currency_in_an_xls_may_be_an_error():
    book = xls(["2026-03-02", "deposit", "a", 1])
    assert "formula's error" in refusal(book)
    assert read(book, keep_rows=[1]) == [("deposit", "a", 1)]


def test_a_workbook_without_a_header():
    book = xlsx("<row><c><v>7</v></c><c><v>5</v></c></row>")
    options = {"columns": {"account": "1", "amount": "2"}, "type": "deposit", "skip_invalid": True}
    assert plan(book, no_header=True, **options).rows.statuses == ["invalid", ""]


@on_linux
def test_the_memory_limit_stops_a_small_workbook_that_holds_much(monkeypatch):
    monkeypatch.setattr(workbook, "MEMORY_MB", 150)
    book = xlsx('<row><c t="s"><v>0</v></c></row>' * 8_000, f"<si><t>{'x' * 32_000}</t></si>")
    assert "far more than its size suggests" in refusal(book, type="deposit")


def test_repeated_text_is_limited(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_SHEET_CHARACTERS", 10_000)
    assert "limit of 10,000 characters" in refusal(ods(DEPOSIT, repeat=1_000))


@on_linux
@pytest.mark.parametrize(
    "book",
    [
        ods(DEPOSIT, repeat=10**9),
        ods(text("x", 'table:number-columns-repeated="1000000000"')),
        xlsx("<row>" + "<c/>" * 200 + '<c><v>1</v></c></row><row r="999999"><c><v>1</v></c></row>'),
    ],
    ids=["ods rows", "ods columns", "xlsx without addresses"],
)
def test_a_huge_grid_is_refused(book):
    assert "limit of" in refusal(book, type="deposit")


def test_many_tall_merged_ranges_cost_no_more_than_one():
    rows = (
        '<row r="2"><c><v>7</v></c><c><v>5</v></c></row><row r="200000"><c><v>8</v></c><c><v>6</v></c></row>'
    )
    merged = "<mergeCells>" + '<mergeCell ref="C2:C200000"/>' * 2_000 + "</mergeCells>"
    assert read(xlsx(rows, after=merged), type="deposit") == [("deposit", "7", 5), ("deposit", "8", 6)]


def test_a_web_page_that_calls_itself_xls():
    assert "web page or XML" in refusal("<html><table><tr><td>amount</td></tr></table></html>")
