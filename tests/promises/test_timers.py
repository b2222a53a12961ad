"""P8: a timer fires once and never early; a cancelled or replaced one has no effect."""

from datetime import timedelta

import pytest

from inturn import Timeout
from tests.promises.actors import Notes, app


def timer_of(system, ticket):
    ticket.result()
    (sent,) = ticket.receipt().sends
    return system.ticket(sent.type, sent.key, sent.id)


def test_p8_a_timer_fires_once_and_not_early_also_after_a_restart(url, a):
    with app.open(url) as system:
        set_at = system.send(Notes.remind(a, "wake", "rang", 1))
        id, began = timer_of(system, set_at).id, set_at.receipt().at
    with app.open(url) as system:
        timer = system.ticket(Notes, a, id)
        assert timer.result() == 1
        assert timer.receipt().at >= began + timedelta(seconds=1)
        assert system.ask(Notes.add(a, "after")) == 2
        assert system.describe(Notes, a).timers == {}


def test_p8_cancelled_replaced_and_deleted_timers_have_no_effect(system, a, b, eventually):
    system.send_all(
        [
            ("cancelled", Notes.remind(a, "one", "cancelled", 2)),
            ("replaced", Notes.remind(a, "two", "replaced", 2)),
            ("kept", Notes.remind(a, "two", "kept", 2)),
            Notes.cancel(a, "one"),
            ("deleted", Notes.remind(b, "one", "deleted", 2)),
            Notes.forget(b),
        ]
    )
    assert timer_of(system, system.ticket(Notes, a, "kept")).result() == 1
    for key, id in [(a, "cancelled"), (a, "replaced"), (b, "deleted")]:
        timer = timer_of(system, system.ticket(Notes, key, id))
        eventually(lambda timer=timer: (receipt := timer.receipt()) and receipt.status == "dropped")
    assert (system.state(Notes, a).notes, system.state(Notes, b).notes) == (["kept"], [])
    assert len(list(system.history(Notes, a))) == 5


def test_p8_a_delayed_message_holds_up_nothing(system, a, b):
    far = system.send(Notes.add(a, "far"), after=timedelta(days=30))
    near = system.send(Notes.add(a, "near"), after=1)
    system.send(Notes.tell(b, a, ["also far"], after=3600)).settled()
    system.ask(Notes.add(a, "now"))
    near.result()
    assert near.receipt().at >= near.receipt().sent_at + timedelta(seconds=1)
    assert sorted(system.state(Notes, a).notes) == ["near", "now"]
    with pytest.raises(Timeout):
        far.result(timeout=0.05)
