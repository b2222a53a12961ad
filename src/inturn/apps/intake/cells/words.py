"""How headers and words are compared, and the headers from which a role is guessed."""

import re
import unicodedata

# Invisible characters that only set the direction of text, or join letters.
INVISIBLE = dict.fromkeys(
    [0xAD, 0x61C, *range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x206A), 0xFEFF]
)
# Arabic and Persian keyboards have different characters for the same letters. U+0640 only stretches a word.
_SAME_LETTERS = str.maketrans("يىكةۀأإآ", "ییکههااا", "\u0640") | INVISIBLE

SYNONYMS = {
    "id": ("tx", "txn", "tx id", "txn id", "trans id", "transaction id", "movement id"),
    "type": ("kind", "tx type", "txn type", "transaction type", "movement type"),
    "to": ("target", "destination", "dest"),
    "debit": ("debits", "debit amount"),
    "credit": ("credits", "credit amount"),
    "date": (
        *("time", "timestamp", "datetime", "created", "created at"),
        *("transaction date", "booking date", "posting date", "movement date", "value date"),
    ),
    "balance": ("running balance", "running bal", "account balance"),
}

# These name a row's key only beside a column for its target. Elsewhere they mean a channel or the other party.
SOURCES = ("from", "source", "sender")

# Persian headers and kinds. `ColumnMapper.reading` says when they are used.
PERSIAN_HEADERS = {
    "date": "تاریخ|تاریخ تراکنش|تاریخ سند|تاریخ عملیات|تاریخ و ساعت|تاریخ و زمان|تاریخ شمسی|زمان تراکنش",
    "type": "نوع|نوع تراکنش|نوع عملیات|نوع سند|نوع حرکت|نوع گردش|عملیات",
    "account": "حساب|شماره حساب|نام حساب|کد حساب|مشتری|کد مشتری|از حساب|حساب مبدا",
    "currency": "ارز|نوع ارز|واحد پول",
    "amount": "مبلغ|مبلغ تراکنش|مبلغ گردش",
    "product": "کالا|کد کالا|نام کالا|محصول|کد محصول|نام محصول",
    "location": "انبار|نام انبار|کد انبار|از انبار|انبار مبدا",
    "quantity": "تعداد|مقدار",
    "balance": "مانده|مانده حساب",
    "to": "به حساب|حساب مقصد|به انبار|انبار مقصد",
    "credit": "واریز|واریزی|مبلغ واریز|بستانکار|مبلغ بستانکار|گردش بستانکار|ورود|ورودی|وارده|تعداد وارده",
    "debit": "برداشت|برداشتی|مبلغ برداشت|بدهکار|مبلغ بدهکار|گردش بدهکار|خروج|خروجی|صادره|تعداد صادره",
}
PERSIAN_KINDS = {
    "deposit": "واریز",
    "withdrawal": "برداشت",
    "transfer": "انتقال",
    "arrival": "ورود|رسید",
    "departure": "خروج|حواله",
    "move": "انتقال",
    "count": "شمارش|انبارگردانی",
}


def fold(word: str) -> str:
    """A header in the form in which it is compared: without case, spaces and punctuation."""
    word = fold_kind(word)
    return re.sub(r"[\W_]+", "", word) or word


def fold_kind(word: str) -> str:
    """A cell without its case and extra spaces. Punctuation counts here: -1 is not 1."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_SAME_LETTERS)
    return " ".join(word.casefold().split())


def plain_words(text: str) -> str:
    """The words of a header or a cell, in lower case and without accents: "feeAmount (€)" is "fee amount"."""
    text = unicodedata.normalize("NFKD", fold_kind(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)))
    return " ".join(re.findall(r"[^\W_]+", "".join(c for c in text if not unicodedata.combining(c))))
