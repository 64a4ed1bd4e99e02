# time limit: 900
"""Cross-builds the library for aarch64, and runs the core tests on it under qemu-user.

The libraries for arm64 come from the system's apt sources, but are listed, fetched and unpacked in
the cross build's own folder: the system gains no foreign architecture. The ranks are emulated, and
started by the native mpiexec.
"""

import os
import platform
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from harness import CLANG, FULL, MPIEXEC, ROOT, environment, run

sys.path.insert(0, str(ROOT / "tests"))
from run import SKIP_STATUS, find_tests, name_of, read_header

TRIPLE = "aarch64-linux-gnu"
# Debian's cross gcc is too old for the source, but has the start-up files that clang links.
COMPILER, RUNTIME, EMULATOR = CLANG, f"{TRIPLE}-gcc", "qemu-aarch64"
PACKAGES = "libhwloc-dev libhwloc15 libudev1 liburcu-dev liburcu8 libck-dev libck0"

CROSS = ROOT / "build-aarch64"
SYSROOT = CROSS / "sysroot"
LIBRARIES = [SYSROOT / "usr/lib" / TRIPLE, SYSROOT / "lib" / TRIPLE]

STRESS = [
    "backlog",
    "cancel_race",
    "foreign_requests",
    "grequest_wakeup",
    "late_wildcard",
    "mprobe_once",
    "random_traffic",
    "recv_order_handoff",
    "send_order_handoff",
    "thread_churn",
]
TESTS = ["^p2p/", "^coll/(?!huge|many_ranks)", "^datatype/", f"^stress/({'|'.join(STRESS)})$"]
TESTS += ["^checksum/unit_crc32c$"]
MOST_RANKS = 8 if FULL else 4
LIMIT_S = 300


def must(*command, **variables):
    outcome = run(*command, **variables)
    assert outcome.status == 0, f"{command} failed:\n{outcome.out}{outcome.err}"


def skip(reason):
    print(reason)
    sys.exit(SKIP_STATUS)


def fetch_libraries():
    """Into the current folder first, so that an interrupted fetch leaves no half of a sysroot."""
    here = os.getcwd()
    os.makedirs("lists/partial")
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State::Lists": f"{here}/lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": here,
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    # A source that has nothing for arm64 fails the update; the download says if that matters.
    update = run(*apt, "update")
    download = run(*apt, "download", *PACKAGES.split())
    if download.status:
        skip(f"{update.err}{download.err}cannot fetch the arm64 libraries from apt's sources")
    for name in os.listdir():
        if name.endswith(".deb"):
            must("dpkg-deb", "--extract", name, "sysroot")
    CROSS.mkdir(exist_ok=True)
    shutil.move("sysroot", SYSROOT)


def cross_build(sources):
    pkg_config = CROSS / "pkg-config"
    pkg_config.write_text(
        "#!/bin/sh\n"
        'export PKG_CONFIG_SYSROOT_DIR="${0%/*}/sysroot" PKG_CONFIG_PATH=\n'
        f'export PKG_CONFIG_LIBDIR="$PKG_CONFIG_SYSROOT_DIR/usr/lib/{TRIPLE}/pkgconfig"\n'
        'exec pkg-config "$@"\n'
    )
    pkg_config.chmod(0o755)
    must(
        ROOT / "configure.py",
        f"--cc={COMPILER} --target={TRIPLE} -fuse-ld=lld -Qunused-arguments",
        f"--cflags=-Werror -isystem {SYSROOT}/usr/include/{TRIPLE}",
        "--ldflags=",
        f"--pkg-config={pkg_config}",
        f"--build-dir={CROSS.name}",
    )
    programs = [f"{CROSS.name}/tests/{name_of(source)}" for source in sources]
    must("ninja", "-C", ROOT, "-f", f"{CROSS.name}/build.ninja", *programs)


def runs_of(source):
    """With the most ranks that the test takes and emulation affords, in each of its variants."""
    header = read_header(source)
    counts = sorted(map(int, header["ranks"].split()))
    ranks = max(count for count in counts if count <= max(MOST_RANKS, counts[0]))
    variants = ["", *filter(None, map(str.strip, header.get("also with", "").split(";")))]
    # Off x86-64 stamps always come from the counter, and qemu has no process_vm_readv.
    left_out = [
        "WEFT_CLOCK",
        "WEFT_SINGLE_COPY",
        *([] if FULL else ["TEST_STORED", "WEFT_CHECKSUM"]),
    ]
    return [
        (name_of(source), ranks, variant)
        for variant in variants
        if not any(name in variant for name in left_out)
    ]


def emulate(name, ranks, variant):
    """Whether it passed, and a report."""
    search_path = ":".join(map(str, LIBRARIES))
    emulator = [EMULATOR, "-cpu", "neoverse-n1", "-L", f"/usr/{TRIPLE}"]
    emulator += ["-E", f"LD_LIBRARY_PATH={search_path}", "-U", "TEST_FULL"]
    # The emulator's own memory and time would count against a test's bounds.
    variables = dict(word.split("=", 1) for word in variant.split()) | {"TEST_INSTRUMENTED": "1"}
    began = time.monotonic()
    try:
        result = subprocess.run(
            [MPIEXEC, "-n", str(ranks), *emulator, CROSS / "tests" / name],
            env=environment(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=LIMIT_S,
            check=False,
        )
        problem = result.returncode and f"{result.stdout}{result.stderr}status {result.returncode}"
    except subprocess.TimeoutExpired:
        problem = f"not finished after {LIMIT_S} s"
    line = f"{time.monotonic() - began:6.2f} s  {name} -n {ranks} {variant}".rstrip()
    return not problem, f"FAIL {line}\n{problem}" if problem else f"pass {line}"


def main():
    if platform.machine() == "aarch64":
        skip("the other tests run on aarch64 itself")
    tools = COMPILER, RUNTIME, EMULATOR, "apt-get"
    if missing := [name for name in tools if not shutil.which(name)]:
        skip(f"needs {', '.join(missing)}")
    if not SYSROOT.exists():
        fetch_libraries()
    sources = [source for source in find_tests(TESTS) if source.suffix == ".c"]
    cross_build(sources)
    runs = [each for source in sources for each in runs_of(source)]
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda each: emulate(*each), runs))
    # Failures last, where a shortened log keeps them.
    for _, report in sorted(results, key=lambda result: not result[0]):
        print(report)
    sys.exit(0 if results and all(passed for passed, _ in results) else 1)


main()
