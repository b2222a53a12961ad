"""Restate virtual objects. Starts and stops the server and the ASGI service, all on 127.0.0.1."""

import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import aiohttp
import restate
import uvloop

from benchmarks import workload as w

INGRESS, ADMIN, SERVICE_PORT = "http://127.0.0.1:14680", "http://127.0.0.1:14670", "14690"
account = restate.VirtualObject("Account", journal_retention=timedelta(0))


@account.handler()
async def deposit(ctx: restate.ObjectContext, amount: int) -> int:
    balance = (await ctx.get("balance") or 0) + amount
    ctx.set("balance", balance)
    return balance


@account.handler()
async def transfer(ctx: restate.ObjectContext, request: dict) -> bool:
    balance = await ctx.get("balance") or 0
    if balance < request["amount"]:
        return False
    ctx.set("balance", balance - request["amount"])
    ctx.object_send(deposit, key=request["to"], arg=request["amount"])
    return True


app = restate.app([account], protocol="bidi")


async def connect():
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        raise_for_status=True,
        timeout=aiohttp.ClientTimeout(total=60),
    )


async def post(http, url, body, headers=None):
    async with http.post(url, json=body, headers=headers) as response:
        return await response.read()


async def call(http, op):
    op_id, src, dst, amount = op
    handler, body = ("deposit", amount) if dst is None else ("transfer", {"to": dst, "amount": amount})
    await post(http, f"{INGRESS}/Account/{src}/{handler}", body, {"idempotency-key": op_id})


async def balances(http):
    rows = await post(
        http,
        f"{ADMIN}/query",
        {"query": "SELECT service_key, value_utf8 FROM state"},
        {"accept": "application/json"},
    )
    return {r["service_key"]: int(r["value_utf8"]) for r in json.loads(rows)["rows"]}


async def register(http):
    for _ in range(150):
        try:
            await post(http, f"{ADMIN}/deployments", {"uri": f"http://127.0.0.1:{SERVICE_PORT}"})
            for key in w.ACCOUNTS[:100]:  # warm-up: wait for every partition's leader
                await post(http, f"{INGRESS}/Account/{key}/deposit", 0)
            return await balances(http)
        except aiohttp.ClientError as e:
            error = e
            await asyncio.sleep(0.2)
    raise error


async def throughput(http, a):
    async def caller(shared):
        for op in shared:
            await call(http, op)

    ops, opening = w.operations(a.n), len(w.ACCOUNTS)
    want = w.expected(ops)
    start = time.perf_counter()
    for part in (iter(ops[:opening]), iter(ops[opening:])):
        await asyncio.gather(*(caller(part) for _ in range(a.callers)))
    while (got := await balances(http)) != want and time.perf_counter() - start < 120:
        await asyncio.sleep(0.1)
    seconds = time.perf_counter() - start
    w.verify(ops, got)
    return seconds


def stop(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def main():
    a = w.args(callers=128)
    env = {
        **os.environ,
        "RESTATE_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "1",
        "RESTATE_CORE_LOG": "error",
    }
    server = next(Path(sys.prefix).glob("node/node_modules/@restatedev/restate-server-*/bin/restate-server"))
    config = Path(__file__).with_name("restate.toml")
    service = (
        f"--interface asginl --http 2 --no-ws --loop uvloop --host 127.0.0.1 --port {SERVICE_PORT}".split()
    )
    with w.scratch() as d, open(w.BUILD / "restate.log", "w") as log, ExitStack() as stack:
        for command in (
            [server, "-c", config, "--base-dir", d],
            [sys.executable, "-m", "granian", *service, "benchmarks.peers.with_restate:app"],
        ):
            stack.callback(stop, subprocess.Popen(command, env={**env, "TMPDIR": d}, stdout=log, stderr=log))
        run = stack.enter_context(asyncio.Runner(loop_factory=uvloop.new_event_loop)).run
        http = run(connect())
        stack.callback(lambda: run(http.close()))
        run(register(http))
        seconds = run(throughput(http, a))
        w.report("restate", a, seconds, w.latency(lambda op: run(call(http, op))))


if __name__ == "__main__":
    main()
