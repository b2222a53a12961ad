"""A wallet behind FastAPI, whose payouts go through a flaky provider.

    pip install fastapi httpx uvicorn
    uvicorn examples.wallet:api
    curl localhost:8000/wallets/alice/top-ups/t1 --json '{"amount": "100"}'
    curl localhost:8000/wallets/alice/payouts/p1 --json '{"amount": "30", "iban": "DE02120300000000202051"}'
    curl localhost:8000/wallets/alice

If the provider stays down, the payout becomes a dead letter and its money stays in `paying`, since it may have
left. An operator then retries it, or skips it after making sure that nothing was paid.
"""

import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from decimal import Decimal
from typing import Annotated

import httpx
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

import inturn
from inturn import Actor, IdConflict, InvalidValue, Refused, Retry, handler

# The same models check the HTTP requests and the actors' messages.
Amount = Annotated[Decimal, Field(gt=0, max_digits=15, decimal_places=2)]


class TopUp(BaseModel):
    amount: Amount


class Payout(BaseModel):
    amount: Amount
    iban: str = Field(pattern=r"^[A-Z]{2}[0-9]{2}[A-Z0-9]{11,30}$")


class Funds(BaseModel):
    balance: Decimal
    paying: Decimal


class Wallet(Actor):
    balance: Decimal = Decimal(0)
    paying: Decimal = Decimal(0)

    def funds(self) -> Funds:
        return Funds(balance=self.balance, paying=self.paying)

    @handler
    def top_up(self, top_up: TopUp) -> Funds:
        self.balance += top_up.amount
        return self.funds()

    @handler
    def pay_out(self, payout: Payout) -> Funds:
        if payout.amount > self.balance:
            raise Refused("insufficient_funds")
        self.balance -= payout.amount
        self.paying += payout.amount
        # Each payout gets an actor of its own, so a slow one blocks neither the wallet nor other payouts.
        pay = Payer.pay(f"{self.key}/{self.ctx.message_id}", payout)
        # A dead letter is not yet an outcome. So nothing is refunded that a retry may still pay.
        self.send(pay, then=Wallet.payout_ended(self.key, payout.amount))
        return self.funds()

    @handler(skippable=False)
    def payout_ended(self, amount: Decimal) -> None:
        self.paying -= amount
        if not self.ctx.outcome.ok:  # the provider declined it, or an operator skipped it
            self.balance += amount


class Payer(Actor):
    @handler(timeout=20, retry=Retry(attempts=10, first=0.5, longest=600))
    async def pay(self, payout: Payout) -> None:
        http: httpx.AsyncClient = self.ctx.resources
        # Every attempt has the same key, so the money leaves once.
        headers = {"Idempotency-Key": self.ctx.idempotency_key}
        answer = await http.post("/payouts", json=payout.model_dump(mode="json"), headers=headers)
        if answer.status_code == 422:
            raise Refused("declined", why=answer.text)
        answer.raise_for_status()


class Provider:
    """Stands in for a payment service. It pays once per key, and loses its first answer each time."""

    def __init__(self) -> None:
        self.paid: dict[str, Decimal] = {}
        self.is_down = False

    def answer(self, request: httpx.Request) -> httpx.Response:
        payout, key = json.loads(request.content), request.headers["Idempotency-Key"]
        if self.is_down:
            return httpx.Response(503)
        if payout["iban"].startswith("XX"):
            return httpx.Response(422, text="no such country")
        if key not in self.paid:
            self.paid[key] = Decimal(payout["amount"])
            raise httpx.ReadError("the connection broke before the answer came")
        return httpx.Response(201)


provider = Provider()


def connect() -> httpx.AsyncClient:
    """One client for all payouts of this process. For a real provider, give its URL and no `transport`."""
    return httpx.AsyncClient(
        base_url="https://provider.invalid", transport=httpx.MockTransport(provider.answer)
    )


app = inturn.App(Wallet, Payer, resources=connect)
wallets = app.open_async(os.environ.get("INTURN_STORE", "wallet.db"))


@asynccontextmanager
async def lifespan(api: FastAPI) -> AsyncIterator[None]:
    async with wallets:
        yield


api = FastAPI(lifespan=lifespan)


@api.exception_handler(Refused)
@api.exception_handler(IdConflict)
@api.exception_handler(InvalidValue)
def say_no(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 422 if isinstance(error, InvalidValue) else 409)


@api.post("/wallets/{name}/top-ups/{id}")
async def top_up(name: str, id: str, top_up: TopUp) -> Funds:
    return await wallets.ask(Wallet.top_up(name, top_up), id=f"top-up/{id}")


@api.post("/wallets/{name}/payouts/{id}", status_code=202)
async def pay_out(name: str, id: str, payout: Payout) -> Funds:
    return await wallets.ask(Wallet.pay_out(name, payout), id=f"payout/{id}")


@api.get("/wallets/{name}")
async def show(name: str) -> Funds:
    return (await wallets.state(Wallet, name)).funds()
