"""Every engine accepts and refuses the same arguments of a read."""

import pytest

from inturn import InvalidValue
from tests.promises.actors import Notes


@pytest.mark.parametrize("after", ["x" * 513, "\ud800", 7])
def test_a_list_of_keys_refuses_a_start_that_is_no_key(system, after):
    for read in (system.keys, system.states):
        with pytest.raises(InvalidValue, match="a key"):
            read(Notes, after=after)


def test_a_negative_limit_is_refused(system, a):
    with pytest.raises(InvalidValue, match="limit"):
        system.mail(Notes, a, limit=-1)
    assert system.mail(Notes, a, limit=0) == []


def test_history_refuses_an_unknown_id_when_it_is_called(system, a):
    with pytest.raises(InvalidValue, match="has no id 'unknown'"):
        system.history(Notes, a, after="unknown")
