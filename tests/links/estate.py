"""An app with a link of every kind. It is deployed, so it imports nothing of pytest."""

from decimal import Decimal

from examples import checkout
from inturn import Actor, App, Refused, handler
from inturn.apps import Account
from inturn.links import FromBus, FromQueue, FromTopic, ToBus

HERE = "us-east-1:000000000000"
NEWS, ORDERED_NEWS = f"arn:aws:sns:{HERE}:estate-news", f"arn:aws:sns:{HERE}:estate-news.fifo"
OWN_QUEUE = f"arn:aws:sqs:{HERE}:estate-own"
BUS = "estate"


class Pad(Actor, max_attempts=1, on_failure="continue"):
    notes: list[str] = []

    @handler(public=True)
    def note(self, text: str) -> int:
        self.notes.append(text)
        self.ctx.publish({"text": text})
        return len(self.notes)

    @handler(public=True)
    def refuse(self, size: int = 1) -> None:
        raise Refused("no_thanks", why="x" * size, short_by=Decimal("1.50"))

    @handler(public=True)
    def fail(self) -> None:
        raise RuntimeError("out of ink")

    @handler
    def erase(self) -> None:
        self.notes = []


def payment(incoming):
    if incoming.attributes["detail-type"] == "PaymentReceived":
        detail = incoming.json()
        return Account.deposit(detail["customer"], detail["amount"])
    return None


app = App(
    *checkout.app.actors,
    Pad,
    links=[
        *checkout.app.links,
        FromQueue("Calls"),
        FromQueue("Own", OWN_QUEUE),
        FromTopic("News", NEWS),
        FromTopic("OrderedNews", ORDERED_NEWS),
        FromBus("Payments", {"source": ["shop.payments"]}, BUS, map=payment),
        ToBus("Bus", BUS, types=[Pad]),
    ],
)
