"""Mail that format 2 left waiting keeps its idempotency keys and its `then_on`."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from inturn.moving import copying, import_store
from tests.compatibility.waiting_mail import Wallet, app, go_on, keys
from tests.moving.stacks import Restored, silent

FROZEN = Path(__file__).parent / "format2_mail"


@pytest.mark.parametrize("way", ["file", "archive", "stack"])
def test_waiting_mail_keeps_its_keys_and_its_then_on(way, tmp_path):
    keys.clear()
    path = tmp_path / "store.db"
    with ExitStack() as closing:
        if way == "stack":
            stack = Restored(app, is_new=True)
            closing.callback(stack.loop.close)
            stack.wait(1)
            copying.import_(stack.mover, str(FROZEN / "store.archive"), silent, unseal=True)
        elif way == "archive":
            import_store(path, FROZEN / "store.archive", unseal=True)
        else:
            shutil.copy(FROZEN / "store.sqlite", path)
        system = stack.system if way == "stack" else closing.enter_context(app.open(path))
        go_on(system)
        assert keys == json.loads((FROZEN / "keys.json").read_text())
        assert system.state(Wallet, "ann").heard == ["unsaid dead"]
