"""A PostgreSQL server of one's own, on loopback and in a temporary folder, for tests and benchmarks.

    with Server() as server:
        app.open(server.url("shop"))

`python -m scripts.postgres` runs one until Ctrl-C. It needs PostgreSQL's programs on the machine. Neither it nor
PgBouncer runs as root, so root starts them as `nobody`.
"""

import argparse
import contextlib
import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

USER, PASSWORD = "inturn", "s3cret-pw"
_AS_USER = (
    {"user": "nobody", "group": 65534, "extra_groups": []} if os.name == "posix" and os.geteuid() == 0 else {}
)


def program(name):
    """The path of one of PostgreSQL's programs, or of pgbouncer. None if the machine lacks it."""
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin"), key=lambda path: -float(Path(path).parent.name))
    return shutil.which(name, path=os.pathsep.join([*debian, os.environ.get("PATH", ""), "/usr/sbin"]))


class _Process:
    """A program that listens on a free port, and has a folder that goes away with it."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="inturn-postgres-"))
        if _AS_USER:
            shutil.chown(self.folder, _AS_USER["user"])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.process = None

    def url(self, schema=None, *, database="postgres", user=USER, password=PASSWORD):
        query = f"?schema={schema}" if schema else ""
        return f"postgresql://{user}:{password}@127.0.0.1:{self.port}/{database}{query}"

    def connect(self, **options):
        """A psycopg connection, by default in autocommit."""
        return psycopg.connect(self.url(), **{"autocommit": True, **options})

    def sql(self, statement, *values):
        """Run a statement, and return its rows."""
        with self.connect() as db:
            cursor = db.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def run(self, name, *arguments, **options):
        """Run one of PostgreSQL's programs as the server's user, and return what it printed."""
        done = subprocess.run(
            [program(name), *arguments],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **_AS_USER,
            **options,
        )
        if done.returncode:
            raise RuntimeError(f"{name} failed:\n{done.stderr}")
        return done.stdout

    def _launch(self, name, *arguments):
        # If this process is killed, setpriv has the server stop too.
        setpriv = ["setpriv", "--pdeathsig", "QUIT"] if shutil.which("setpriv") else []
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                [*setpriv, program(name), *arguments],
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, **_AS_USER,
            )  # fmt: skip
        give_up_at = time.monotonic() + 120
        while True:
            try:
                self.connect().close()
                return
            except psycopg.OperationalError:
                if self.process.poll() is not None or time.monotonic() > give_up_at:
                    raise RuntimeError(f"{name} did not start:\n{self.log}") from None
                time.sleep(0.02)

    def stop(self, how=signal.SIGQUIT):
        """SIGQUIT stops PostgreSQL as a crash would, and SIGINT in good order."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Server(_Process):
    """`settings` are the server's, such as fsync="off". With `standby_of`, it streams from that server.

    On Linux it stops when the thread that started it ends.
    """

    def __init__(self, *, standby_of=None, **settings):
        super().__init__()
        self._primary, self.data = standby_of, self.folder / "data"
        self.settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": ""}
        self.settings |= settings

    def start(self):
        """Also after `stop`, with the same data and port."""
        if self._primary and not self.data.exists():
            self.run(
                "pg_basebackup", "-d", self._primary.url(), "-D", self.data, "-R", "-c", "fast", "--no-sync"
            )
        elif not self.data.exists():
            (password := self.folder / "password").write_text(PASSWORD)
            password.chmod(0o644)
            self.run(
                "initdb", "-D", self.data, "-U", USER, "--pwfile", password, "--auth=md5", "-E", "UTF8",
                "--no-locale", "--no-sync",
            )  # fmt: skip
        self._launch(
            "postgres", "-D", self.data, *(f"--{name}={value}" for name, value in self.settings.items())
        )

    def processes(self):
        """The ids of the server's processes, its first one first. Only on Linux."""
        pid = self.process.pid
        return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]

    def kill(self):
        """SIGKILL for all its processes, so none of them can finish anything."""
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more, and its children keep their ids
        for pid in self.processes()[1:]:
            os.kill(pid, signal.SIGKILL)
        self.stop(signal.SIGKILL)

    def promote(self):
        self.sql("SELECT pg_promote()")


class Bouncer(_Process):
    """PgBouncer in transaction mode, in front of a server."""

    def __init__(self, server, pool_size=10):
        super().__init__()
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\nserver_round_robin = 1\n"
            "max_client_conn = 500\nauth_type = md5\nauth_file = users\n"
        )
        for name in ("users", "pgbouncer.ini"):
            (self.folder / name).chmod(0o644)

    def start(self):
        self._launch("pgbouncer", "pgbouncer.ini")

    def stop(self, how=signal.SIGKILL):
        super().stop(how)


if __name__ == "__main__":
    argparse.ArgumentParser(
        description="Print the URL of a new server, and run it until Ctrl-C."
    ).parse_args()
    with Server() as running, contextlib.suppress(KeyboardInterrupt):
        print(running.url(), flush=True)
        running.process.wait()
