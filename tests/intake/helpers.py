import io
from decimal import Decimal

import pytest

from inturn.apps import Account, Product
from inturn.apps.intake import BadFile, Options, apply_file, undo_file
from inturn.apps.intake.decide import decide
from inturn.apps.intake.doubts.balances import Statement
from inturn.apps.intake.facts import Known
from inturn.apps.intake.plan import opened
from inturn.apps.intake.questions import OpenQuestions
from inturn.apps.ledger import LEDGER


def as_file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def plan_file(vocabulary, file, options, name):
    """The file as it is read, unless it raises a question even without a store."""
    with opened(vocabulary, file, options, name) as source:
        planned = source.plan
    if questions := decide(planned, Statement(planned), Known()).questions:
        raise OpenQuestions(questions)
    return planned


def plan(content, vocabulary=LEDGER, name="file.csv", **options):
    return plan_file(vocabulary, as_file(content), Options(**options), name)


def read(content, vocabulary=LEDGER, **options):
    """The rows that would be applied, as (kind, key, amount) or (kind, key, amount, target)."""
    rows = plan(content, vocabulary, **options).rows
    columns = zip(rows.statuses, rows.effects, rows.keys, rows.amounts, rows.targets, strict=True)
    return [
        (vocabulary.kind_of(effect), key, Decimal(amount), *([target] if target else []))
        for status, effect, key, amount, target in columns
        if not status
    ]


def refusal(content, vocabulary=LEDGER, **options):
    """The message with which a file is turned away."""
    with pytest.raises(BadFile) as raised:
        plan(content, vocabulary, **options)
    return str(raised.value)


def apply(system, content, vocabulary=LEDGER, name="file.csv", should_stop=None, progress=None, **options):
    return apply_file(
        system,
        vocabulary,
        as_file(content),
        Options(**options),
        name=name,
        should_stop=should_stop,
        progress=progress,
    )


def statuses(result):
    return [status for _, _, status, _ in result.lines()]


def undo(system, content, vocabulary=LEDGER, name="file.csv", **options):
    return undo_file(system, vocabulary, as_file(content), Options(**options), name=name)


def totals(system):
    return {
        each.key: each.total for actor in (Account, Product) for each in system.states(actor) if each.total
    }
