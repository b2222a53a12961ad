"""Remove each rule from a temporary copy of the source, and check that its test then fails.

    python -m scripts.mutate            every rule
    python -m scripts.mutate timer      those with this word in their comment, file or test
    python -m scripts.mutate --check    only list the rules that cannot be removed, and run no test

A removal is caught only if an assertion fails. A time-out or a crash proves nothing about the rule.
Without its rule, threaded code can go wrong in more than one way. So a removal that is not caught is tried up to
twice more, alone and at the end of the output.
The exit status is 1 if a removal is missed, or if a test fails with every rule in place.
"""

import argparse
import compileall
import importlib
import multiprocessing
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple

import pytest

from scripts.removals import ROOT, SOURCE, Removal, collect

# Imported once, before the forks. inturn itself is not, as each fork imports its own copy.
LIBRARIES = ("asyncio", "boto3", "greenlet", "hypothesis", "msgspec", "sqlite3")
PLUGINS = ("pytest_timeout", "inturn.testing.plugin", "no:cacheprovider")
TIMEOUT_SECONDS = 120
# The engines catch and log errors, so an edit that only breaks the code can also end in a failed assertion.
# "met" is how the simulation reports an error that the AWS engine caught.
BROKEN_CODE = re.compile(r"\b((Name|UnboundLocal|Attribute|Import)Error|met (Key|Index|Type|Value)Error)\b")


class Job(NamedTuple):
    tests: list[str]
    removal: Removal | None = None


class Result(NamedTuple):
    kind: str  # "passed", "assertion" or "error"
    detail: str = ""


def is_assertion(error: BaseException) -> bool:
    """Whether a check failed. The simulation wraps every error in an AssertionError, so the cause decides."""
    if isinstance(error, pytest.fail.Exception):
        return str(error).startswith("DID NOT")  # from `pytest.raises`; a time-out has the same class
    if not isinstance(error, AssertionError) or BROKEN_CODE.search(str(error)):
        return False
    return error.__cause__ is None or is_assertion(error.__cause__)


class FirstFailure:
    """A pytest plugin that keeps the first failure."""

    result: Result | None = None

    def pytest_exception_interact(self, call: pytest.CallInfo, report: pytest.TestReport) -> None:
        error = call.excinfo.value
        summary = f"{type(error).__name__}: {error}".splitlines()[0][:150]
        if logged := BROKEN_CODE.search("".join(text for _, text in report.sections)):
            summary = f"its output has {logged[0]}"
        kind = "assertion" if call.when == "call" and is_assertion(error) and not logged else "error"
        self.result = self.result or Result(kind, f"{report.nodeid}: {summary}")


def run_job(job: Job, compiled: Path, answer: Connection) -> None:
    """Run in a fork. The edit is made on disk, so that processes which a test starts see it too."""
    folder = Path(tempfile.mkdtemp(dir=compiled.parent))
    shutil.copytree(compiled, folder / "src/inturn", copy_function=os.link)
    if job.removal:
        path = folder / "src/inturn" / job.removal.rule.file
        path.unlink()  # it is a hard link, which other jobs share
        path.write_text(job.removal.source, encoding="utf-8")
    sys.path.insert(0, str(folder / "src"))
    os.environ.update(PYTHONPATH=str(folder / "src"), PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.chdir(ROOT)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    failure = FirstFailure()
    options = ["-x", "--tb=no", f"--timeout={TIMEOUT_SECONDS}", f"--basetemp={folder / 'tmp'}"]
    options += ["-o", "markers=xdist_group", *(f"-p{name}" for name in PLUGINS)]
    status = pytest.main([*options, *job.tests], plugins=[failure])
    answer.send(failure.result or (Result("error", f"pytest: {status!r}") if status else Result("passed")))


def run_jobs(jobs: list[Job], compiled: Path, processes: int) -> Iterator[tuple[Job, Result]]:
    """Run each job in a fresh fork, and yield the results as they come."""
    context = multiprocessing.get_context("fork")
    waiting, running = jobs[::-1], {}
    while waiting or running:
        while waiting and len(running) < processes:
            job, (reader, writer) = waiting.pop(), context.Pipe(duplex=False)
            process = context.Process(target=run_job, args=(job, compiled, writer))
            process.start()
            writer.close()
            running[reader] = job, process
        for reader in wait(list(running)):
            job, process = running.pop(reader)
            try:
                result = reader.recv()
            except EOFError:
                result = Result("error", "the test's process died")
            process.kill()  # a failed test may have left a thread that never ends
            process.join()
            yield job, result


def report(job: Job, result: Result) -> None:
    verdict = {"assertion": "caught", "passed": "MISSED", "error": "BROKEN"}[result.kind]
    rule = job.removal.rule
    print(f"{verdict}  {rule.file}:{rule.line}: {rule.text[:70]}")
    print(f"        {result.detail or job.tests[0] + ' passes'}", flush=True)


def count_missed(removals: list[Removal], compiled: Path, processes: int) -> int:
    tests = sorted({test for removal in removals for test in removal.tests})
    unchanged = [Job(tests[start::processes]) for start in range(min(processes, len(tests)))]
    for _, result in list(run_jobs(unchanged, compiled, processes)):
        if result.kind != "passed":
            raise SystemExit(f"A test fails with every rule in place. {result.detail}")
    jobs = [Job(removal.tests, removal) for removal in removals]
    for at_once in (processes, 1, 1):
        missed = []
        for job, result in run_jobs(jobs, compiled, at_once):
            report(job, result)
            if result.kind != "assertion":
                missed.append(job)
        if jobs := missed:
            print(f"{len(missed)} not caught so far", flush=True)
    return len(jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("word", nargs="?", default="", help="a word to look for")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--processes", type=int, default=os.cpu_count() or 1)
    options = parser.parse_args()
    removals, problems = collect()
    problems = [problem for problem in problems if options.word.lower() in problem.lower()]
    for problem in problems:
        print(f"BROKEN  {problem}")
    if options.check:
        sys.exit(bool(problems))
    removals = [each for each in removals if options.word.lower() in str(each.rule).lower()]
    if not removals:
        parser.error(f"no rule has {options.word!r} in it")
    if options.processes < 1:
        parser.error("--processes must be at least 1")
    for name in LIBRARIES:
        importlib.import_module(name)
    sys.dont_write_bytecode = False  # so that pytest rewrites the assertions of a test file only once
    compileall.compile_dir(SOURCE, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(shutil.copytree(SOURCE, Path(folder, "inturn")))
        missed = count_missed(removals, compiled, options.processes)
    print(f"{len(removals) - missed} of {len(removals)} removals were caught")
    sys.exit(bool(missed or problems))


if __name__ == "__main__":
    main()
