"""Moves to and from deployed stacks on the emulator. Each test needs an empty stack of its own."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal

import boto3
import pytest

from inturn import StoreError
from inturn.app import mover_for
from inturn.apps import Account, ledger
from inturn.engines.aws import lookup
from inturn.engines.aws.consumer.groups import Consumer
from inturn.engines.aws.dynamodb.table import Table
from inturn.engines.aws.moving import mover
from inturn.engines.aws.moving.queues import Queues
from inturn.engines.aws.sqs import batch
from inturn.engines.aws.world import World
from inturn.moving import check_store, copy_store, export_store, unseal_store
from inturn.moving.inventory import inventory_of
from scripts.stacks import deploy_on_emulator, inturn
from tests.compatibility import sample
from tests.moving.actors import Killed, Payer, app, fill, finish, killing_at, until, view
from tests.moving.test_files import SAMPLE, seen

pytestmark = pytest.mark.xdist_group("stacks")
APP = "tests.moving.actors:app"


def test_a_store_goes_to_a_stack_and_back_although_the_copy_is_killed(emulator, tmp_path, monkeypatch):
    stack, first, last = deploy_on_emulator("moved", APP), tmp_path / "first.db", tmp_path / "last.db"
    with app.open(first) as system:
        fill(system, tmp_path)
    with app.open(first, run=False) as system:
        system.send(Account.deposit("ann", Decimal(10)), id="deposit")

    pages, put_all = [], Table.put_all

    def put_then_die(table, page):
        put_all(table, page)
        pages.append(page)
        if len(pages) == 2:
            raise Killed

    monkeypatch.setattr(mover, "ITEMS_AT_ONCE", 10)
    monkeypatch.setattr(Table, "put_all", put_then_die)
    for progress in (None, killing_at("Starting")):
        with pytest.raises(Killed):
            copy_store(first, stack.url, progress=progress)
        with pytest.raises(StoreError, match="has not finished"):
            app.open(stack.url)
    written = len(pages)
    copy_store(first, stack.url)
    assert pages[2] == pages[1] and len(pages) == written  # it went on where it was
    assert origin_of(stack.url) == origin_of(first)

    with app.open(stack.url) as system:
        assert view(system) == seen(first)
        assert check_store(stack.url).problems == []
        system.send(
            Account.transfer("ann", "ben", Decimal(3)), id="transfer"
        ).settled()  # sends its credit again
        system.send(Payer.order("boss", "from the stack", str(tmp_path))).settled()
        (tmp_path / "down").touch()
        system.retry(Payer, "halted", next(system.dead_letters()).id)
        until(lambda: (tmp_path / "keys").read_text().count("halted") == 2 and list(system.dead_letters()))
        (tmp_path / "down").unlink()
        keys = (tmp_path / "keys").read_text().splitlines()
        assert len({line for line in keys if line.startswith("halted")}) == 1
        (tmp_path / "keys").write_text("".join(f"{line}\n" for line in set(keys)))

        deny_sends = Queues.deny_sends

        def deny_with_a_backlog(queues, *, but_turns):
            if but_turns:  # this message and all that it causes must run while callers are denied
                queues.switch(["MailboxMapping"], on=False)
                system.send(Payer.tell("chain", "link", ["a"]))
                system.send(Payer.remind("near", "soon", 2))  # hidden at first, and the relay is off
            deny_sends(queues, but_turns=but_turns)

        with monkeypatch.context() as patched:
            patched.setattr(Queues, "deny_sends", deny_with_a_backlog)
            patched.setattr(mover, "DRAIN_SECONDS", 90)
            moved = copy_store(stack.url, last)
        assert (moved.waiting, moved.delayed) == (3, 5)
        with pytest.raises(StoreError, match="denied"):  # it was opened before the seal
            system.send(Payer.note("late", "late"))
        assert view(system) == seen(last)
    with app.open(last) as system:
        assert system.state(Payer, "chain").paid == ["heard 1"]
        assert until(lambda: system.state(Payer, "near").paid) == ["soon"]
        finish(system, tmp_path)
        ids = [each.id for key in system.keys(Payer) for each in system.history(Payer, key) if each.cause]
        assert len(set(ids)) == len(ids)
    assert check_store(last).problems == []

    with app.open(stack.url) as system:
        with pytest.raises(StoreError, match="is sealed"):
            system.send(Payer.note("late", "late"))
        assert unseal_store(stack.url)
        system.send(Payer.note("late", "hidden"), after=600)
        assert system.ask(Payer.note("late", "late")) == 1
    with pytest.raises(StoreError, match="cannot be read until they are due"):
        export_store(stack.url, tmp_path / "backup.jsonl")
    with pytest.raises(StoreError, match="is not empty"):
        copy_store(last, stack.url)


def test_the_format_1_sample_runs_on_a_stack_and_what_a_destroy_lost_is_repaired(emulator, tmp_path):
    # The sample's actors cannot be zipped, since they import pytest. So this process is the stack's worker.
    name = "restored"
    stack = deploy_for_a_worker(name)
    copy_store(shutil.copy(SAMPLE, tmp_path), stack.url)
    with sample.app.open(stack.url) as system:
        with working(stack):
            sample.check(system)
            boto3.client("lambda").update_event_source_mapping(
                UUID=stack.outputs["DelayMapping"], Enabled=False
            )
            system.ask(sample.Log.remind("lost", "rang"))
            system.ask(Account.deposit("cy", Decimal(5)))
            until(lambda: not system.status().backlog)
        transfer = system.send(Account.transfer("cy", "di", Decimal(2)), id="transfer")
        until(lambda: deliver_a_batch(World(), stack))
        assert transfer.receipt().status == "done" and system.state(Account, "di").balance == 0

    # The credit and the timer are still in the queues.
    inturn("destroy", "--stack", name, "--drop-waiting", "--yes")
    again = deploy_for_a_worker(name, table=stack.settings.table, adopt=True)
    lookup.forget()
    report = check_store(again.url)
    assert sorted((each.kind, each.key) for each in report.problems) == [("lost", "di"), ("lost", "lost")]
    assert unseal_store(again.url)  # its store began elsewhere, so the deploy took it for a restored one
    with sample.app.open(again.url) as system, working(again):
        until(lambda: system.state(Account, "di").balance)
        assert check_store(again.url, repair=True).ok
        system.ticket(Account, "cy", "transfer").settled()
        until(lambda: system.state(sample.Log, "lost").lines)
        assert check_store(again.url).problems == []
        assert (system.state(Account, "di").balance, system.state(sample.Log, "lost").lines) == (2, ["rang"])
        assert ledger.audit(system).ok


def origin_of(store):
    with inventory_of(mover_for(str(store)), lambda *_: None) as inventory:
        return inventory.survey.info


def deploy_for_a_worker(name, **options):
    stack = deploy_on_emulator(name, APP, workers_only=True, **options)
    # The emulator says that a mapping is on, if it was off from the start.
    boto3.client("lambda").update_event_source_mapping(UUID=stack.outputs["MailboxMapping"], Enabled=False)
    return stack


def deliver_a_batch(world, stack):
    url = stack.settings.mailbox_url
    if records := batch.read_records(event := batch.receive(world, url, 1)):
        answer = Consumer(world, stack.settings, sample.app._catalog).handle(event, 60)
        failed = {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}
        batch.acknowledge(world, url, [record for record in records if record.id not in failed])
    return records


@contextmanager
def working(stack):
    stop, world = threading.Event(), World()

    def work():
        while not stop.is_set():
            deliver_a_batch(world, stack)

    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(work)
        try:
            yield
        finally:
            stop.set()
        worker.result()
