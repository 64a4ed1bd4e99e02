"""The yardstick runs, and its payloads arrive intact. Speed is not judged here."""

import json
import math
import sys
from pathlib import Path

from harness import BUILD, FULL, ROOT, main, run

COMPARE = sys.executable, ROOT / "bench/compare.py", "--weft", BUILD
SAMPLE = "crowded (stream-comms|exchange-in-step)|funnel-onetag|strided|startup 2"


def test_rows():
    rows = "" if FULL else SAMPLE
    run(*COMPARE, "--alone", "--runs", 1, "--only", rows, "--json", "times.json").succeeds()
    times = [row["weft"] for row in json.loads(Path("times.json").read_text()).values()]
    assert len(times) >= 5 and all(0 < time < math.inf for time in times), times


def test_missing_peers_are_named():
    run(*COMPARE, MPI_PEERS="nowhere").fails(1, "not under nowhere: run bench/install-peers.sh")


main()
