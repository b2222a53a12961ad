"""The words that suggest what a column or a row is about.

No column is read because of these words, and none passes unasked but for `PLAIN_TEXT`. They choose what a
question offers, and which columns `--ignore-rest` does not answer. Patterns are matched against `plain_words`.
"""

import re
from collections.abc import Callable, Collection

from inturn.apps.intake.cells.words import fold_kind
from inturn.apps.intake.vocabulary import Effect, Vocabulary


def _header(wanted: str, unless: str = "(?!)") -> Callable[[str], bool]:
    has, has_not = re.compile(wanted).search, re.compile(unless).search
    return lambda words: bool(has(words)) and not has_not(words)


def _cells(words: str) -> frozenset[str]:
    return frozenset(word.strip() for word in words.split(","))


_CURRENCY = (
    r"currenc|\b(ccy|cur|curr|devise|divisa|moneda|moeda|valuta|munt|mena|waluta|ارز)\b"
    r"|wa?e?hrung|валют|币种|通貨|واحد پول"
)
_FEE = (
    r"\b(fees?|commissions?|charges|(service|bank|transaction) charge|frais|comision|comisiones|commissione"
    r"|commissioni|comissao|tarifa|kosten)\b|gebue?hr|entgelt|poplat|prowizj|avgift|gebyr|комисс|کارمزد|手续费|手数料"
)
_NO_SUM = (
    rf"{_CURRENCY}|\b(rate|percent|percentage|pct|type|code|id|no|number|date|weight|impact|satz|taux)\b"
)

# For each role, the headers that suggest it.
HEADERS = {
    "amount": _header(
        r"\b(amount|amt|gross|net|total|value|sum|umsatz|brutto|netto|importe?|importo|valor|belopp|bel[oø]b)\b"
        r"|betrag|montant|bedrag|castka|kwota|сумма|金额|金額|مبلغ",
        _NO_SUM + r"|(?<!after )(?<!before )(?<!net of )\bfees?\b|\b(tax|vat|balance)\b",
    ),
    "quantity": _header(
        r"\b(qty|quantity|quantite|qte|count|counted|units|on hand|stock|anzahl|aantal|cantidad|تعداد|مقدار)\b|menge"
    ),
    "credit": _header(
        r"\b(credits?|deposits?|in|inflow|income|received|receipts?|haben|eingang|zugang|entrees?|abono|bij)\b"
        r"|gutschrift|einnahme|واریز|بستانکار|وارده",
        _NO_SUM,
    ),
    "debit": _header(
        r"\b(debits?|withdrawals?|withdrawn|out|outflow|expenses?|spent|issued|soll|ausgang|abgang|sorties?|cargo)\b"
        r"|lastschrift|belastung|ausgabe|برداشت|بدهکار|صادره",
        _NO_SUM,
    ),
    "account": _header(
        r"account|\b(iban|acct|from|source|sender|compte|cuenta|conto|wallet|حساب)\b|konto|rekening"
    ),
    "product": _header(
        r"\b(product|item|sku|ean|upc|barcode|material|produit|reference|کالا)\b|arti[ck]|sku"
    ),
    "type": _header(
        r"\b(type|typ|kind|direction|operation|action|movement|indicator|sign|sens|tipo|art|vorgang|نوع)\b"
        r"|kennz|bewegung|\b(af bij|soll haben|s h|d c|c d|dr cr|cr dr|in out)\b"
    ),
    "to": _header(r"\A(to|target|destination|recipient|receiver)\b"),
    "currency": _header(_CURRENCY, r"\b(rate|amount|kurs)\b"),
    "location": _header(
        r"\A(from|source)\Z|\b(location|warehouse|wh|whs|store|shop|branch|site|depot|outlet|plant|facility|standort|filiale|werk"
        r"|entrepot|magasin|emplacement|almacen|magazzino|magazijn|انبار|شعبه)\b|lager(ort|name|nr|\b)|склад|仓库",
        r"\b(to|target|destination|qty|quantity|stock)\b",
    ),
    "fee": _header(_FEE, _NO_SUM + rf"|\b(after|before|net of|less|incl|including|excl|excluding) ({_FEE})"),
    "balance": _header(
        r"\b(balance|bal|saldo|solde|kontostand|zustatek|running total|stock after|مانده|موجودی)\b|остаток|余额|残高",
        _NO_SUM + r"|\b(init|initial|opening|beginning|starting|old|before|previous|dest)\b",
    ),
    "date": _header(
        r"\b(date|dt|day|time|timestamp|posted|created|tag|fecha|data|buchung|تاریخ)\b|datum|buchungstag|дата|日期"
    ),
}

PLAIN_TEXT = re.compile(
    r"((transaction|product|item) )?(descriptions?|details|name)|memo|notes?|comments?|remarks?|narrative|narration"
    r"|particulars|text|payee|merchant|verwendungszweck|beschreibung|libelle|omschrijving|concepto|شرح|توضیحات"
).fullmatch
# An amount that is seldom the one to book.
SUGGESTS_NO_AMOUNT = _header(
    r"\b(original|orig|foreign|local|instructed|refunded|tip|discount|puvodni|target)\b|fremd|ursprung"
)
CENTS = _header(r"\b(cents?|centimes?|centavos|centimos|pence|pennies|minor|subunits?|paise|kobo)\b")
LEVEL = _header(r"\b(count|counted|on hand|stock|available|inventory|موجودی)\b|bestand")  # and no movement
NET = _header(r"\b(net|nett|netto|neto|liquido|خالص)\b|nettobetrag", _NO_SUM)
STATUS = _header(
    r"status|\b(state|statut|etat|estado|stato|result|outcome|impact|info|وضعیت|نتیجه)\b|статус|状态",
    r"\b(address|province|shipping|billing|fulfil+ment|delivery|marital|tax|review|receipt)\b",
)
SURELY_STATUS = _header(r"status|statut|وضعیت|статус|状态")
# A column such as "Cancelled" or "Decline reason": a row that has anything but "no" there did not happen.
FAILURE_FLAG = _header(
    r"\A(is )?(pending|void|voided|cancell?ed|deleted|reversed|failed|declined|storniert|storno)( at| on)?\Z"
    r"|\A(decline|failure|cancellation) (reason|code|message)\Z"
)
# A column such as "Captured": a row that has "no" there did not happen.
SUCCESS_FLAG = _header(
    r"\A(is )?(success|successful|succeeded|captured|completed|booked|posted|erfolgreich)\Z"
)
FEE_CURRENCY = _header(rf"\A(?=.*({_FEE})).*({_CURRENCY}|\b(coin|asset|token)\b)")
ALL_FEES = re.compile("total (fees?|charges)|(fees?|charges) total").fullmatch
WITH_FEES = _header(r"\b(total|incl|including)\b")  # an amount that is likely to have its fees in it
# Sums that are often taken from the amount, but may also be part of it, or have rows of their own.
DEDUCTION = _header(r"\Acharge\Z|\b(refunded|withheld|withholding|mdr|interchange)\b", _NO_SUM)
# The account that the statement is about, unlike that of the other party.
OWN_ACCOUNT = _header(
    r"\A(iban )?(auftragskonto|auftraggeberkonto|kontoname|rekening|rekeningnummer"
    r"|numero de compte|compte|cuenta|cislo uctu"
    r"|wallet|wallet name|bank account|own account|شماره حساب|شماره سپرده)\Z"
)
OTHER_PARTY = _header(r"\b(payee|payer|counter ?party|partner|beneficiary|merchant)\b")
# A currency that describes some other amount than the one that is booked.
OTHER_CURRENCY = _header(
    r"\b(original|orig|foreign|local|exchange|fx|instructed|presentment|facing|fees?|origine|puvodni|target)\b"
    r"|fremd|ursprung|original"
)
# Dates that are not those of the movement.
OTHER_DATE = _header(
    r"\b(due|expiry|expires?|expiration|best before|birth|mhd|until|period|انقضا|سررسید)\b|fallig"
)
# Stock columns in which one product should have one value.
PRODUCT_DETAIL = _header(
    r"\A(unit|uo ?m|unit of measure|einheit|unite|واحد|size|colou?r|variant|bin|shelf)\Z"
)

NO = _cells(", 0, n, no, false, nein, non, none, null")
YES = _cells("1, y, yes, true, ja, oui")
POCKETS = _cells("current, savings, deposit, pocket, checking, vault")
NOT_BOOKED = re.compile(
    r"\b(pending|fail(ed|ure)?|revert(ed)?|reversed|declined|denied|rejected|cancell?ed|void(ed)?|expired|error"
    r"|unpaid|draft|scheduled|processing|in progress|on hold|held|authori[sz]ed|authori[sz]ation|uncaptured"
    r"|uncleared|unclaimed|incomplete|unsuccessful|refunded|returned|removed|deleted|blocked|awaiting|memo"
    r"|not (completed|paid|booked)|vorgemerkt|ausstehend|offen|storniert|abgelehnt|fehlgeschlagen|abgebrochen"
    r"|ruckgangig|en attente|en cours|annulee?|refusee?|rejetee?|echouee?|echec|renvoye|pendiente|pendente"
    r"|cancelad[oa]|rechazad[oa]|annullat[oa]|in sospeso|geannuleerd|mislukt|in behandeling"
    r"|ناموفق|نا موفق|در انتظار|معلق|لغو|رد شده|برگشت|برگشتی|باطل|ابطال)\b"
)
BOOKED = re.compile(
    r"\b(completed?|success|successful|succeeded|paid|posted|settled|cleared|booked|done|ok|approved"
    r"|executed|processed|reconciled|issued|gebucht|abgeschlossen|terminee?|effectuee?|completad[oa]|موفق)\b"
)


def _pairs(*pairs: tuple[str, str]) -> list[tuple[frozenset[str], frozenset[str]]]:
    """Words for adding and for subtracting that are used together, folded by `fold_kind`."""
    return [(_cells(adding), _cells(subtracting)) for adding, subtracting in pairs]


# The first mean the same everywhere. The others, such as "payment", count only beside their opposite.
_PLAIN = _pairs(
    ("credit, crédit, cr, c, crdt, credito, crédito", "debit, débit, dr, db, d, dbit, debito, débito, debet"),
    ("in, inbound, incoming, inflow, received, receive", "out, outbound, outgoing, outflow, sent, send"),
    (
        "haben, h, gutschrift, eingang, zugang, einnahme",
        "soll, s, lastschrift, belastung, ausgang, abgang, ausgabe",
    ),
    ("bij", "af"),
    ("+, plus", "-, minus"),
    (
        "entrée, entrada, entrata, abono, ingreso, recette",
        "sortie, salida, saída, uscita, cargo, gasto, dépense",
    ),
    ("واریز, بستانکار, ورود, دریافت, رسید", "برداشت, بدهکار, خروج, پرداخت, حواله"),
    ("收入, 入金, приход", "支出, 出金, расход"),
)
(_SELLER,) = _pairs(
    ("sale, charge, order, payment, invoice", "refund, return, chargeback, payout, credit note")
)
_DIRECTIONS = {
    "ledger": _PLAIN
    + _pairs(
        (
            "income, deposit, top up, topup, salary, receipt",
            "expense, withdrawal, payment, purchase, atm, pos",
        ),
    )
    + [_SELLER],
    "stock": _PLAIN
    + _pairs(
        (
            "purchase, purchased, receipt, received, restock, return, returned, arrival, buy, خرید",
            "sale, sold, issue, issued, shipment, shipped, damaged, waste, departure, sell, فروش",
        )
    ),
}


def directions(
    vocabulary: Vocabulary, words: Collection[str], *, all_of_them: bool = True
) -> list[dict[str, str]]:
    """The ways to give a kind to each word that is one for a direction. None if the words are no such set.

    A word such as "sale" has two, since it is money going out on the buyer's statement.
    """
    kinds = [vocabulary.kind_of(effect) for effect in (Effect.CREDIT, Effect.DEBIT)]
    for pair in _DIRECTIONS.get(vocabulary.name, _PLAIN):
        found = {word: side for word in words for side, known in enumerate(pair) if fold_kind(word) in known}
        has_both = len(set(found.values())) > 1
        if (len(found) == len(words) and (has_both or pair in _PLAIN)) or (has_both and not all_of_them):
            turns = (0, 1) if pair is _SELLER else (0,)
            return [{word: kinds[side ^ turn] for word, side in found.items()} for turn in turns]
    return []


# A cell that labels its row as a balance, perhaps with a date after it. `LABEL_HINTS` is a quick test for all labels.
_WHEN = r"( (as of|as at|as on|at|on|au|am|per|vom|zum|al|em))?( [0-9]+( [^\W\d]+)?)*"
OPENING_ROW = re.compile(
    r"((opening|beginning|starting|start|initial|previous) (balance|stock)|(balance )?brought forward"
    r"|balance (b f|b d|forward)|anfangs(saldo|bestand)|alter (kontostand|saldo)|saldovortrag|ancien solde"
    r"|solde (initial|precedent|d ouverture)|saldo (inicial|iniziale|anterior)|beginsaldo"
    rf"|(مانده|موجودی) (از قبل|قبلی|اولیه|(اول|ابتدای) دوره)){_WHEN}"
).fullmatch
CLOSING_ROW = re.compile(
    r"((closing|ending|end|final|new) (balance|stock)|(available|ledger|book|end of day) balance"
    r"|s a l d o|saldo (atual|actual|contabile|disponible|disponivel)|(balance )?carried forward|balance (c f|c d)"
    r"|(end|schluss)(saldo|bestand)|neuer kontostand|neuer saldo|nouveau solde|solde (final|de cloture)"
    rf"|saldo (final|finale|do dia)|eindsaldo|(مانده|موجودی) (نهایی|(پایان|انتهای) دوره)){_WHEN}"
).fullmatch
# This one may stand at either end of a statement.
DATED_BALANCE_ROW = re.compile(
    rf"kontostand{_WHEN}|(balance|saldo|solde)( (as of|as at|at|on|au|am|per|al|em))? [0-9]+ \w+ [0-9]+"
).fullmatch
# A cell that is wholly the label of a sum or a balance.
TOTAL_ROW = re.compile(
    r"((grand|sub|sous|page|net) ?)?total[es]?"
    r"( (debits?|credits?|deposits|withdrawals|in|out|amount|due|general|for .*))?"
    r"|(sub)?totaal|suma?|(zwischen|gesamt|end)?summe|somme|gesamt(ergebnis|betrag)?|razem|celkem|итого|合計|合计"
    r"|(جمع|مجموع)( کل)?|((debit|credit) )?turnover|balance|saldo|solde|مانده"
).fullmatch
# At an end of a file, a word for a balance is a doubt in any phrase, but for a brand and the names of movements.
MENTIONS_BALANCE = _header(
    r"\b(balance|saldo|solde|kontostand|zustatek|остаток|مانده)\b|余额|残高",
    r"new balance [a-z]|balance (transfer|fee|charge)|interest on (\w+ )?balance",
)
LABEL_HINTS = (
    *("total", "totaal", "sum", "somme", "gesamt", "razem", "celkem", "итого", "合"),
    *("جمع", "مجموع", "turnover"),
    *("balance", "forward", "stock", "sald", "s a l d", "solde", "stand", "مانده", "موجود"),
)
