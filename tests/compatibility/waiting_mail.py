"""Mail that format 2 left waiting. Run as a script by that release, this wrote the folder `format2_mail`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from inturn import Actor, App, handler
from inturn.moving import export_store

keys = {}


class Payout(Actor, max_attempts=1):
    @handler
    def pay(self) -> None:
        keys[self.key] = self.ctx.idempotency_key
        raise ConnectionError("the provider is down")


class Wallet(Actor):
    heard: list[str] = []

    @handler
    def pay_out(self) -> None:
        self.send(Payout.pay("unsaid"), then=Wallet.hear(self.key))
        self.send(Payout.pay("final"), then=Wallet.hear(self.key), then_on="final")

    @handler
    def hear(self) -> None:
        keys["then"] = self.ctx.idempotency_key
        self.heard.append(f"{self.ctx.outcome.key} {self.ctx.outcome.status}")


app = App(Payout, Wallet)
PAUSED = ("unsaid", "final", "caller", "no id")


def go_on(system):
    for key in PAUSED:
        system.resume(Payout, key)
    system.drain()
    keys.pop("then")  # it was not waiting yet


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with app.open(path := f"{scratch}/store.db") as system:
            for key in PAUSED:
                system.pause(Payout, key)
            system.ask(Wallet.pay_out("ann"))
            system.send_all([("given", Payout.pay("caller")), Payout.pay("no id")])
        shutil.copy(path, folder / "store.sqlite")
        export_store(path, folder / "store.archive")
        with app.open(path) as system:
            go_on(system)
    (folder / "keys.json").write_text(json.dumps(keys, indent=1, sort_keys=True) + "\n")
