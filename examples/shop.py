"""A shop's back end: list screens, a live order page and payouts to sellers, with no second database.

    pip install fastapi httpx uvicorn
    uvicorn examples.shop:api
    curl -X PUT localhost:8000/orders/o1 --json '{"customer": "ann", "seller": "tea-house", "total": "30"}'
    curl -N localhost:8000/orders/o1/live
    curl -X POST localhost:8000/orders/o1/delivered
    curl localhost:8000/customers/ann/orders
    curl localhost:8000/late-orders

The payment provider takes three calls at once and five a second, however many processes serve this.
"""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, Literal

import httpx
from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

import inturn
from inturn import Actor, Found, IdConflict, InvalidValue, Refused, RetryAfter, Throttle, handler

Status = Literal["unknown", "placed", "delivered", "paid_out", "payout_failed"]
PageSize = Annotated[int, Query(ge=1, le=100)]

provider = Throttle("provider", at_once=3, per_second=5)


class Basket(BaseModel):
    customer: str
    seller: str
    total: Decimal = Field(gt=0, max_digits=15, decimal_places=2)


class Purchase(Actor, index=[("customer", "changed_at"), ("status", "changed_at")]):
    customer: str = ""
    seller: str = ""
    total: Decimal = Decimal(0)
    status: Status = "unknown"

    @handler
    def place(self, basket: Basket) -> None:
        self.customer, self.seller, self.total = basket.customer, basket.seller, basket.total
        self.status = "placed"

    @handler
    def deliver(self) -> None:
        if self.status == "unknown":
            raise Refused("no_such_order")
        if self.status == "placed":
            self.status = "delivered"
            self.send(Payout.pay(self.key, self.seller, self.total), then=Purchase.payout_ended(self.key))

    @handler(skippable=False)
    def payout_ended(self) -> None:
        self.status = "paid_out" if self.ctx.outcome.ok else "payout_failed"


class Payout(Actor):
    """It is an actor of its own, so that its order takes other messages while it waits for the provider."""

    @handler(timeout=20, throttle=provider)
    async def pay(self, seller: str, amount: Decimal) -> None:
        answer = await self.ctx.resources.post(
            "/payouts",
            json={"to": seller, "amount": str(amount)},
            headers={"Idempotency-Key": self.ctx.idempotency_key},
        )
        if answer.status_code == 429:
            raise RetryAfter(int(answer.headers["Retry-After"]))
        if answer.status_code == 422:
            raise Refused("declined")
        answer.raise_for_status()


class FakeProvider:
    """Stands in for the real one. It is too busy for its first call, and pays once for each idempotency key."""

    def __init__(self) -> None:
        self.calls = 0
        self.paid: dict[str, bytes] = {}

    async def __call__(self, request: httpx.Request) -> httpx.Response:
        self.calls += 1
        if self.calls == 1:
            return httpx.Response(429, headers={"Retry-After": "1"})
        await asyncio.sleep(0.01)
        self.paid.setdefault(request.headers["Idempotency-Key"], request.content)
        return httpx.Response(201)


fake = FakeProvider()


def connect() -> httpx.AsyncClient:
    return httpx.AsyncClient(base_url="https://pay.example.com", transport=httpx.MockTransport(fake))


app = inturn.App(Purchase, Payout, resources=connect)
shop = app.open_async(os.environ.get("INTURN_STORE", "shop.db"))


@asynccontextmanager
async def lifespan(api: FastAPI) -> AsyncIterator[None]:
    async with shop:
        yield


api = FastAPI(lifespan=lifespan)


@api.exception_handler(Refused)
@api.exception_handler(IdConflict)
@api.exception_handler(InvalidValue)
def say_no(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"error": str(error)}, 422 if isinstance(error, InvalidValue) else 409)


@api.put("/orders/{id}", status_code=204)
async def place(id: str, basket: Basket) -> None:
    await shop.ask(Purchase.place(id, basket), id="place")


@api.post("/orders/{id}/delivered", status_code=204)
async def deliver(id: str) -> None:
    await shop.ask(Purchase.deliver(id))


class Row(BaseModel):
    id: str
    total: Decimal
    status: Status
    changed_at: datetime | None


class Page(BaseModel):
    orders: list[Row]
    next: str | None  # give it as `after`


async def page(results: AsyncIterator[Found[Purchase]], limit: int) -> Page:
    found = [each async for each in results]
    rows = [Row(id=f.key, total=f.state.total, status=f.state.status, changed_at=f.changed_at) for f in found]
    return Page(orders=rows, next=found[-1].position if len(found) == limit else None)


@api.get("/customers/{name}/orders")
async def my_orders(name: str, limit: PageSize = 20, after: str | None = None) -> Page:
    newest = shop.find(Purchase, where={"customer": name}, order_by="-changed_at", limit=limit, after=after)
    return await page(newest, limit)


@api.get("/late-orders")
async def late_orders(hours: int = 72, limit: PageSize = 20, after: str | None = None) -> Page:
    """Those that were placed so many hours ago, and are still not delivered."""
    long_ago = shop.now - timedelta(hours=hours)
    oldest = shop.find(
        Purchase, where={"status": "placed"}, order_by="changed_at", stop=long_ago, limit=limit, after=after
    )
    return await page(oldest, limit)


@api.get("/orders/{id}/live")
async def live(id: str) -> StreamingResponse:
    """The order's status as server-sent events, until its payout has ended."""
    if (await shop.state(Purchase, id)).status == "unknown":
        raise HTTPException(404)

    async def events() -> AsyncIterator[str]:
        async for purchase in shop.watch(Purchase, id):
            yield f"data: {purchase.status}\n\n"
            if purchase.status in ("paid_out", "payout_failed"):
                return

    return StreamingResponse(events(), media_type="text/event-stream")
