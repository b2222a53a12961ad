"""An error in encoding a commit, which several messages share, ends as the failure of one of them."""

from inturn.engines.aws.dynamodb import items
from tests.aws.actors import Pad


def test_a_message_that_breaks_every_commit_becomes_a_dead_letter(stage, monkeypatch):
    def dump_actor(actor, real=items.dump_actor):
        if "poison" in actor.record.state:
            raise TypeError
        return real(actor)

    monkeypatch.setattr(items, "dump_actor", dump_actor)
    stage.system.send_all([(note, Pad.note("a", note)) for note in ("before", "poison", "after")])
    stage.system.send(Pad.note("b", "other"))
    stage.step()
    assert stage.notes("b") == ["other"]
    for _ in range(20):
        stage.step()
    assert stage.notes("a") == ["before", "after"]
    assert [letter.id for letter in stage.system.dead_letters()] == ["poison"]
