"""The one check of definitions. In each sample, `# !` marks the line that the refusal must name."""

import asyncio
import itertools
import linecache
import textwrap

import pytest

from inturn import Actor, App, DefinitionError, Workflow, handler
from inturn.apps import Account, app
from inturn.core import checks
from inturn.core.checks import calls, source
from inturn.testing import Sandbox

AROUND = """
import asyncio, contextlib, dataclasses, datetime, functools, os, random, secrets, time, uuid
from datetime import date
from typing import ClassVar
from uuid import uuid4 as new_id
import pydantic
from inturn import *

class Till(Actor):
    cash: int = 0

    async def is_allowed(self) -> bool:
        return False

    @handler
    def add(self, n: int = 1) -> None:
        self.cash += n

    @handler
    async def charge(self) -> None: ...

class Child(Workflow):
    @workflow
    async def run(self) -> None: ...

async def undo(*_): ...
"""
_files = itertools.count()


def define(body, base, has_source=True):
    """The class `It`, with this body, and the number of the marked line."""
    before, _, body = textwrap.dedent(body).rpartition("---\n")
    text = f"{AROUND}{before}\nclass It({base}):\n{textwrap.indent(body, '    ')}"
    file, lines = f"sample{next(_files)}.py", text.splitlines(keepends=True)
    if has_source:
        linecache.cache[file] = len(text), None, lines, file
    exec(compile(text, file, "exec"), names := {"__name__": __name__})
    return names["It"], next((at for at, line in enumerate(lines, 1) if "# !" in line), None)


def method(head, body):
    """`body` is that of one method. What stands before `---` is outside the class, and after `===` in it."""
    before, rule, body = body.rpartition("---\n")
    body, _, after = body.partition("===\n")
    return f"{before}{rule}{head}\n{textwrap.indent(body, '    ')}\n{after}"


def in_handler(body, kind="def"):
    return define(method(f"@handler\n{kind} go(self, flag: bool = True):", body), "Till")


def in_workflow(body):
    return define(
        method("paid = Signal(bool)\n@workflow\nasync def run(self, flag: bool):", body), "Workflow"
    )


def refusal(cls, line):
    try:
        App(cls)
    except DefinitionError as error:
        assert f"line {line} of sample" in str(error)
        return str(error)
    return "accepted"


def test_a_message_that_is_built_and_dropped_is_refused():
    for body in [
        "Till.add('b', 5)  # !",
        "It.add('b')  # !",
        "type(self).add('b')  # !",
        "self.__class__.add('b')  # !",
        "Child.cancel('c')  # !",
        "till = Till\ntill.add('b')  # !",
        "from inturn.apps import Account\nAccount.deposit('b', 1)  # !",
        "import inturn.apps as apps\napps.Account.deposit('b', 1)  # !",
        "credit = Till.add('b')  # !",
        "return Till.add('b')  # !",
        "credits = []\nfor key in 'ab':\n    credits.append(Till.add(key))  # !",
        "one, other = Till.add('a'), Till.add('b')  # !\nself.send(one)",
        "credits = {key: Till.add(key) for key in 'ab'}  # !",
        "left = Till.add('b')  # !\nprint(left, f'{left}')",
        "if Till.add('b'):  # !\n    pass",
        "flag and Till.add('b')  # !",
        "[Till.add(key) for key in 'ab']  # !",
        "def pay():\n    Till.add('b')  # !\npay()",
        "self.pay()\n===\ndef pay(self):\n    Till.add('b')  # !",
        "self.credit()\n===\n@staticmethod\ndef credit():\n    return Till.add('b')  # !",
        "def pay(to):\n    Till.add(to)  # !\n---\npay('b')",
    ]:
        assert "only builds a message" in refusal(*in_handler(body)), body
    assert "`await self.ask(...)`" in refusal(*in_workflow("await Till.add('b')  # !"))


@pytest.mark.parametrize(
    "body",
    [
        "self.charge()  # !",
        "if self.cash and self.is_allowed():  # !\n    await self.charge()",
        "allowed = self.is_allowed()  # !\nif not allowed:\n    raise Refused('no')",
        "asyncio.sleep(1)  # !",
        "undo(self)  # !",
        "super().charge()  # !",
        "Till.charge(self)  # !",
        "return self.is_allowed()  # !",
        "def help(actor):\n    actor.charge()  # !\n---\nhelp(self)",
    ],
)
def test_a_missing_await_is_refused(body):
    assert "is not awaited" in refusal(*in_handler(body, "async def"))


def test_a_call_that_only_seems_to_act_is_refused():
    for body, advice in [
        ("Refused('no')  # !", "Write `raise`"),
        ("RetryAfter(5)  # !", "Write `raise`"),
        ("await self.send(Till.add('b'))  # !", "nothing to await"),
        ("self.send(Till.add('b'), then=self.add())  # !", "`then=It.add(self.key, ...)`"),
        ("map(self.send, [Till.add('b')])  # !", "`for` loop"),
        ("(self.send(Till.add(key)) for key in 'ab')  # !", "`for` loop"),
        ("class Bank:\n    async def pay(self): ...\nbank = Bank()\n---\nbank.pay()  # !", "Write `await`"),
    ]:
        assert advice in refusal(*in_handler(body, "async def")), body


def test_a_plain_method_is_told_to_become_async():
    assert "in an `async def`" in refusal(*in_handler("self.charge()  # !"))

    class Careful(Account):
        async def check_debit(self, *args): ...

    with pytest.raises(DefinitionError, match=r"check_debit.* is not awaited"):
        App(Careful)


@pytest.mark.parametrize(
    "body",
    [
        "self.send(Till.add('b'), then=It.add(self.key))",
        "self.add(1)\nTill.add(self, 1)\nme = self\nTill.add(me, 1)\nsuper().add(1)",
        "credit = Till.add('b')\nif flag:\n    self.send(credit)",
        "_ = Till.add('b')",
        "one, by = Till.add('a'), {'b': Till.add('b')}\nprint(one)\nlist(map(self.send, [one, by['b']]))",
        "def add(to):\n    to.append(Till.add('b'))\n"
        "---\nall = []\nadd(all)\nall.append(It.add('c'))\nself.send(all[0])",
        "for each in [Till.add('a'), Till.add('b')]:\n    self.send(each)",
        "all = [Till.add('a')]\nall += [Till.add('b')]\nall.extend(map(Till.add, 'cd'))\nself.send(all[0])",
        "self.send(self.credit())\n===\ndef credit(self):\n    return Till.add('b')",
        "self.pay()\n===\ndef pay(self):\n    self.send(m := Till.add('b'))\n    return m",
        "def sends(f):\n    @functools.wraps(f)\n    def g(self):\n        self.send(f(self))\n    return g\n"
        "---\nself.pay()\n===\n@sends\ndef pay(self):\n    return Till.add('b')",
        "Till, undo = set(), list\nTill.add(1)\nundo()",
        "later = self.charge()\nawait asyncio.gather(later, self.charge())",
        "await self.later()\n===\ndef later(self):\n    return self.charge()",
        "if not await self.is_allowed():\n    await Till.is_allowed(self)",
        "uuid.uuid4(), random.random(), time.time()",
    ],
)
def test_right_code_is_accepted_and_runs(body):
    cls, _ = in_handler(body, "async def")
    with Sandbox(App(cls, cls.__base__)) as system:
        assert system.ask(cls.go("k")) is None


def test_a_dropped_message_that_the_source_does_not_show_fails_its_turn():
    for body, has_source in [
        ("self.cash -= 1\nTill.add('b')  # !", False),
        ("self.cash -= 1\n{'till': Till}['till'].add('b')  # !", True),
        ("self.cash -= 1\n(lambda cls: cls.add('b'))(Till)  # !", True),
    ]:
        cls, line = define(method("@handler\ndef go(self):", body), "Till", has_source)
        with Sandbox(App(cls), raise_errors=False) as system:
            system.send(cls.go("a"))
            assert system.state(cls, "a").cash == 0
            assert f"It.go, line {line}: Till.add(...) only builds" in system.describe(cls, "a").why_waiting


class Bank:
    async def pay(self) -> bool:
        return False


def test_a_missing_await_that_the_source_does_not_show_fails_its_turn():
    for body, kind in [
        ("self.ctx.resources.pay()  # !", "async def"),
        ("self.ctx.resources.pay()  # !", "def"),
        ("if not self.ctx.resources.pay():  # !\n    return", "async def"),
        ("self.ctx.resources.pay()  # !\nraise Refused('no')", "async def"),
    ]:
        cls, line = in_handler(f"self.cash -= 1\n{body}", kind)
        with Sandbox(App(cls, resources=Bank), raise_errors=False) as system:
            with pytest.warns(RuntimeWarning, match="'Bank.pay' was never awaited") as warned:
                system.send(cls.go("a"))
            assert warned[0].lineno == line
            assert system.state(cls, "a").cash == 0
            assert f"line {line}: Bank.pay(...) is not awaited" in system.describe(cls, "a").why_waiting
            assert system.ask(cls.add("b")) is None


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
def test_a_coroutine_that_is_kept_and_then_not_needed_fails_no_turn():
    cls, _ = in_handler("for way in [self.charge(), self.charge()]:\n    await way\n    break", "async def")
    with Sandbox(App(cls)) as system:
        assert system.ask(cls.go("a")) is None


@pytest.mark.parametrize(
    "body",
    [
        "items = []",
        "_seen = set()",
        "stock = {'tea': 0}",
        "CACHE = {}",
        "COUNTS = {'a': [0]}\ndef count(self):\n    self.COUNTS['a'][0] += 1",
        "TAGS = ['a']\ndef tag(self):\n    It.TAGS.append('b')",
        "@dataclasses.dataclass\nclass Basket:\n    n: int = 0\n---\nbasket = Basket()",
        "class Basket(pydantic.BaseModel): ...\n---\nbasket = Basket()",
    ],
)
def test_a_mutable_attribute_needs_an_annotation(body):
    with pytest.raises(DefinitionError, match=r"It\.\w+ has no annotation.*ClassVar"):
        App(define(body, "Actor")[0])


def test_a_shared_attribute_is_named_with_its_line():
    class Mixin:
        items = []

    class Cart(Mixin, Actor):
        @handler
        def add(self) -> None: ...

    with pytest.raises(DefinitionError, match=r"Mixin.items has no annotation \(line \d+\)"):
        App(Cart)


def test_constants_and_new_defaults_are_accepted():
    base = "class Base(Actor):\n    tags: list[str] = []\n---\n"
    body = "tags = ['a']\nRATES = {'EUR': 1}\nseen: ClassVar = []\nsizes = (1, 2)\n"
    assert (
        refusal(*define(base + body + "def rate(self):\n    return self.RATES['EUR']", "Base")) == "accepted"
    )


WAIT = "try:\n    await self.sleep(1)\n"
IN_A_LOOP = "for _ in range(3):\n    try:\n        await self.paid.wait()\n    "
CLOCK = (
    "class Clock:\n    def today(self):\n        return date.today()  # !\n"
    "    @property\n    def day(self):\n        return self.today()\n"
)
STEP = "await self.ask(Till.add('a'))"


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("uuid.uuid4().hex  # !", "self.uuid()"),
        ("new_id()  # !", "self.uuid()"),
        ("random.choice('ab')  # !", "self.random"),
        ("random.Random().random()  # !", "self.random"),
        ("dice = random.Random(1)\n---\ndice.random()  # !", "self.random"),
        ("secrets.token_hex()  # !", "in an actor's handler"),
        ("os.urandom(4)  # !", "in an actor's handler"),
        ("time.time()  # !", "self.now"),
        ("datetime.datetime.now(datetime.UTC)  # !", "self.now"),
        ("date.today()  # !", "self.now"),
        ("from django.utils import timezone\ntimezone.now()  # !", "self.now"),
        ("self.code\n===\n@property\ndef code(self):\n    return new_id()  # !", "self.uuid()"),
        (
            "def code():\n    return new_id()  # !\ndef label():\n    return code()\n---\nlabel()",
            "self.uuid()",
        ),
        (
            "@dataclasses.dataclass\nclass V:\n    id: str = dataclasses.field(default_factory=new_id)\n---\nV()  # !",
            "pass it as `id=`",
        ),
        (
            "class V(pydantic.BaseModel):\n    at: float = pydantic.Field(default_factory=lambda: time.time())\n"
            "---\nV()  # !",
            "self.now",
        ),
        ("now = datetime.datetime.now\n---\nnow()  # !", "self.now"),
        ("today = functools.partial(date.today)\n---\ntoday()  # !", "self.now"),
        (CLOCK + "clock = Clock()\n---\nclock.today()", "self.now"),
        (CLOCK + "---\nClock().today()", "self.now"),
        (CLOCK + "def day(clock: Clock | None):\n    return clock.day\n---\nday(None)", "self.now"),
        (
            "def check():\n    assert date.today()  # !\ndef check_all():\n    check()\n---\ncheck_all()",
            "self.now",
        ),
        ("hash(self.key)  # !", "crc32"),
        (f"for key in set(self.key):  # !\n    {STEP}", "sorted"),
        (
            "KEYS = {'a', 'b'}\n---\nall = []\nfor key in KEYS:  # !\n    all.append(Till.add(key))\n"
            "self.send(all[0])",
            "sorted",
        ),
        (f"for key in self.keys - {{'a'}}:  # !\n    {STEP}\n===\nkeys: set[str] = set()", "sorted"),
        (f"by = {{key: 1 for key in {{'a', 'b'}}}}\nfor key, n in by.items():  # !\n    {STEP}", "sorted"),
        ("self.send(Till.add(list({'a', 'b'})[0]))  # !", "sorted"),
        (
            "class Tags(Actor):\n    @handler\n    def all(self) -> set[str]: ...\n---\n"
            "tags = await self.ask(Tags.all('a'))\n"
            "await self.gather(*[Till.add(tag) for tag in tags], return_exceptions=False)  # !",
            "sorted",
        ),
        ("name = await self.first(self.paid)\nreturn name == 'paid'  # !", "name, value ="),
        ("if await self.first(self.paid):  # !\n    pass", "name, value ="),
        ("got = await self.gather(Till.add('a'), return_exceptions=True)\nall(got)  # !", "isinstance"),
        (
            "async def rest():\n    await self.sleep(1)\n"
            f"try:\n    await rest()\nexcept Exception:  # !\n    pass\n{STEP}",
            "swallow",
        ),
        (f"ERRORS = (InturnError, OSError)\n---\n{WAIT}except ERRORS:  # !\n    pass\n{STEP}", "swallow"),
        ("time.sleep(1)  # !", "await self.sleep"),
        ("await asyncio.sleep(1)  # !", "await self.sleep"),
        ("async with asyncio.TaskGroup():  # !\n    pass", "await self.gather"),
        ("await asyncio.gather()  # !", "await self.gather"),
        ("await asyncio.wait_for(self.paid.wait(), 5)  # !", "await self.first"),
        ("await self.gather(Till.add('a'))  # !", "return_exceptions=False"),
        ("self.ask(Till.add('a'))  # !", "is not awaited"),
        ("self.first(self.paid)  # !", "is not awaited"),
        ("if self.paid.wait():  # !\n    pass", "is not awaited"),
        (WAIT + "finally:\n    await self.sleep(1)  # !", "cancellable=False"),
        (WAIT + "except TimeoutError:\n    await self.paid.wait()  # !", "cancellable=False"),
        (WAIT + "finally:\n    await self.ask(Child.run('c'))  # !", "cancellable=False"),
        (
            WAIT
            + "finally:\n    await self.rest()\n===\nasync def rest(self):\n    await self.sleep(1)  # !",
            "`finally`",
        ),
        (IN_A_LOOP + "except Exception:  # !\n        continue", "except Cancelled: raise"),
        (IN_A_LOOP + "except:  # !\n        if flag:\n            raise", "swallow"),
        (IN_A_LOOP + f"except Exception:  # !\n        break\n{STEP}", "swallow"),
        (WAIT + f"except (ValueError, InturnError):  # !\n    pass\n{STEP}", "swallow"),
        (WAIT + "except Exception:  # !\n    return self.restart(flag)", "swallow"),
        (f"try:\n    await self.ask(Child.run('c'))\nexcept Exception:  # !\n    pass\n{STEP}", "swallow"),
        (f"with contextlib.suppress(Exception):  # !\n    await self.sleep(1)\n{STEP}", "swallow"),
        (
            f"try:\n    await self.rest()\nexcept Exception:  # !\n    pass\n{STEP}\n"
            "===\nasync def rest(self):\n    await self.sleep(1)",
            "swallow",
        ),
    ],
)
def test_a_workflows_mistake_is_refused_with_what_to_write(body, advice):
    assert advice in refusal(*in_workflow(body))


@pytest.mark.parametrize(
    "body",
    [
        "try:\n    await self.ask(Child.run('c'))\nexcept Refused:  # !\n    pass",
        "try:\n    await self.ask(Child.run('c'))\nexcept Refused:  # !\n    pass\nexcept Cancelled:\n    raise",
        "all = [Child.run(key) for key in 'ab']\n"
        "with contextlib.suppress(Refused):  # !\n    await self.gather(*all, return_exceptions=False)",
        "def child():\n    return Child.run('c')\n---\n"
        "with contextlib.suppress(Refused):  # !\n    await self.ask(child())",
        "with contextlib.suppress(Refused):  # !\n    await self.gather(Child.run('c'), return_exceptions=False)",
    ],
)
def test_an_except_refused_does_not_swallow_the_cancel_that_ended_a_child(body):
    assert "A child that the cancel ends is refused" in refusal(*in_workflow(f"{body}\n{STEP}"))


@pytest.mark.parametrize(
    "body",
    [
        "self.uuid(), self.random.random(), self.now.date(), uuid.uuid5(uuid.NAMESPACE_URL, 'a')",
        "random.Random(self.key).random(), secrets.compare_digest('a', 'b'), time.gmtime(0)",
        "def log(text):\n    print(time.time(), text)\n---\nlog('paid')",
        f"for key in sorted(set(self.key)):\n    {STEP}",
        f"keys = list(set(self.key))\nkeys.sort()\nfor key in keys:\n    {STEP}",
        f"ids: list[int] = [1, 2]\nfor n in set(ids):\n    {STEP}",
        "n = 0\nfor key in set(self.key):\n    n += len(key)\nself.send(Till.add('a', n + len({'a', 'b'})))",
        "name, _ = await self.first(self.paid)\nreturn name == 'paid'",
        "all(await self.gather(Till.add('a'), return_exceptions=False))",
        "n = await self.ask(Child.run('c'))\n"
        f"with contextlib.suppress(Refused):\n    await self.ask(Till.add(n))\n{STEP}",
        f"ERRORS = (Cancelled, Exception)\n---\n{WAIT}except ERRORS:\n    pass\n{STEP}",
        "random = self.random\nrandom.choice('ab')",
        "pass\n===\ndef is_late(self):\n    return time.time() > 0",  # for those who read the state
        "@dataclasses.dataclass\nclass V:\n    id: str = dataclasses.field(default_factory=new_id)\n"
        "---\nV('a'), V(id='a')",
        "class Pay(Actor):\n    @handler\n    def pay(self) -> None:\n        new_id()\n"
        "---\nawait self.ask(Pay.pay('a'))",
        WAIT + f"finally:\n    await self.sleep(1, cancellable=False)\n    {STEP}",
        WAIT + "except Refused:\n    await self.ask(Child.run('c'))",
        WAIT + f"except Refused:\n    pass\n{STEP}",
        f"try:\n    await self.ask(Child.run('c'))\nexcept Cancelled:\n    raise\nexcept Refused:\n    pass\n{STEP}",
        f"try:\n    await self.ask(Child.run('c'), cancellable=False)\nexcept Refused:\n    pass\n{STEP}",
        WAIT + f"except Exception:\n    {STEP}\n    raise\n{STEP}",
        WAIT + f"except Exception:\n    {STEP}\n    return 'undone'\n{STEP}",
        WAIT + f"except Exception:\n    {STEP}\nreturn 'ended'",
        WAIT + f"except (TimeoutError, Cancelled):\n    pass\n{STEP}",
        WAIT + f"except asyncio.CancelledError:\n    raise\nexcept Exception:\n    pass\n{STEP}",
        IN_A_LOOP + "except Exception as error:\n        if isinstance(error, Cancelled):\n            raise",
        IN_A_LOOP + "except Exception:\n        break",
        f"try:\n    {STEP}\nexcept Exception:\n    pass\n{STEP}",  # a cancel is never raised at an ask
        f"try:\n    await self.sleep(1, cancellable=False)\nexcept Exception:\n    pass\n{STEP}",
    ],
)
def test_a_right_workflow_is_accepted(body):
    assert refusal(*in_workflow(body)) == "accepted"


def test_inturns_own_classes_pass_although_an_app_does_not_read_them(monkeypatch):
    monkeypatch.setattr(calls, "is_inturns", lambda function: False)
    for cls in (*app.actors, Workflow):
        reader = source.Reader(cls)
        calls.check_calls(reader)
        assert reader._bodies


def test_no_start_pays_for_reading_inturns_own_source(monkeypatch):
    read = []
    monkeypatch.setattr(source, "_definition", read.append)
    for cls in app.actors:
        checks._passed.discard(cls)
        checks.check_class(cls)
    assert read == []


def test_what_all_keys_would_share_by_another_route_is_refused():
    class Basket:
        def __init__(self):
            self.items = []

    class InAnObject(Actor):
        basket = Basket()

        @handler
        def add(self, item: str) -> None:
            self.basket.items.append(item)

    class OnTheClass(Actor):
        count: int = 0

        @handler
        def add(self) -> None:
            OnTheClass.count += 1

    for cls, text in ((InAnObject, "has no annotation"), (OnTheClass, r"Write `self\.count`")):
        with pytest.raises(DefinitionError, match=text):
            App(cls)


def test_a_task_that_would_send_after_its_turn_is_refused():
    class Wallet(Actor):
        async def credit(self):
            self.send(Wallet.pay("bob"))

        @handler
        async def pay(self) -> None:
            asyncio.create_task(self.credit())  # noqa: RUF006

    with pytest.raises(DefinitionError, match="after the turn has ended"):
        App(Wallet)
