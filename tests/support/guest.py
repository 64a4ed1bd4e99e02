"""Runs commands, one after another, in one boot of the guest that has verbs devices.

Python is slow under emulation, so it stays on the host, and sends a shell there each command.
"""

import contextlib
import functools
import os
import select
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SUPPORT = Path(__file__).resolve().parent
BOOT_LIMIT_S = 300
GRACE_S = 60  # for the guest to report that a command has run out of time
TIMED_OUT = 124


class GuestError(Exception):
    """The guest itself has failed."""


@dataclass(frozen=True)
class Ending:
    status: int
    out: str
    err: str


@functools.cache
def why_unavailable() -> str:
    """Empty if there can be a guest. The first call on a machine fetches the kernel."""
    command = [str(SUPPORT / "rxe-guest.sh"), "--prepare"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return (result.stderr.strip() or "rxe-guest.sh failed") if result.returncode else ""


class Guest:
    """Boots when first needed, and again after a crash. Host and guest both write in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.process: subprocess.Popen[bytes] | None = None
        self.faults = ""
        self.boot_failure: GuestError | None = None

    def boot(self) -> None:
        if self.boot_failure:
            raise self.boot_failure
        if self.process:
            return
        self.scratch = Path(tempfile.mkdtemp(prefix=".guest-", dir=self.folder))
        with (self.scratch / "log").open("w") as log:
            self.process = subprocess.Popen(
                [SUPPORT / "rxe-guest.sh", "--timeout", "0", SUPPORT / "in-guest/serve.sh"],
                cwd=self.folder,
                env={**os.environ, "TMPDIR": str(self.scratch)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
            )
        self.faults = ""
        try:
            self.ask("true", BOOT_LIMIT_S)
        except GuestError as error:
            self.boot_failure = error
            raise

    def close(self) -> None:
        if self.process:
            with self.process:
                self.process.terminate()
            self.process = None

    def ask(self, script: str, limit_s: float) -> int:
        assert self.process and self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(script.encode() + b"\0")
        answered = select.select([self.process.stdout], [], [], limit_s)[0]
        if answered and (line := self.process.stdout.readline()):
            return int(line)
        self.close()
        ending = "has stopped" if answered else f"has not answered for {limit_s:g} s"
        raise GuestError(f"{(self.scratch / 'log').read_text(errors='replace')}the guest {ending}")

    def execute(self, words: list[str], limit_s: float, inside: Path) -> Ending:
        files = Path(tempfile.mkdtemp(dir=self.scratch))
        out, err = files / "out", files / "err"
        command = shlex.join(["timeout", "-k", "10", f"{limit_s:g}", *words])
        paths = [shlex.quote(str(path)) for path in (out, err, inside)]
        script = "exec >{} 2>{} && cd {} && exec {}".format(*paths, command)
        status = self.ask(script, limit_s + GRACE_S)
        return Ending(status, out.read_text(errors="replace"), err.read_text(errors="replace"))

    def run(
        self,
        command: list[str],
        variables: dict[str, str],
        limit_s: float,
        faults: str = "",
        inside: Path | None = None,
    ) -> Ending:
        """`faults` are options of rxe-guest.sh. At the time limit, the status is TIMED_OUT."""
        self.boot()
        if faults != self.faults:
            words = [str(SUPPORT / "in-guest/faults.sh"), *shlex.split(faults)]
            ending = self.execute(words, GRACE_S, self.folder)
            if ending.status:
                self.close()
                raise GuestError(f"{ending.err}cannot set the faults {faults}")
            self.faults = faults
        usual = {"WEFT_TRANSPORTS": "verbs", "TEST_EMULATED": "1", "TEST_FAULTS": faults}
        settings = [f"{name}={value}" for name, value in (usual | variables).items()]
        return self.execute(["env", *settings, *command], limit_s, inside or self.folder)
