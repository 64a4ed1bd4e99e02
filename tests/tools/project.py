"""The project's own scripts refuse what they should, and say why."""

import sys
from pathlib import Path

from harness import ROOT, main, run


def configure(*options, **variables):
    folder = Path("out").resolve()
    return run(sys.executable, ROOT / "configure.py", "--build-dir", folder, *options, **variables)


def layers(name, line):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{line}\n")
    return run(sys.executable, ROOT / "scripts/layers.py", path)


def test_configure_names_a_missing_compiler():
    configure("--cc=no-such-cc").fails(1, "cannot run the C compiler 'no-such-cc'")


def test_configure_names_a_bad_flag():
    configure("--cflags=--no-such-flag").fails(1, "cannot build a program with .*--no-such-flag")


def test_configure_names_the_package_of_a_missing_library():
    outcome = configure(PKG_CONFIG_LIBDIR=".", PKG_CONFIG_PATH="")
    outcome.fails(1, "does not find hwloc; on Debian, install libhwloc-dev")


def test_configure_writes_a_build_that_ninja_accepts():
    assert "libfabric" in configure().succeeds().out
    listing = run("ninja", "-C", ROOT, "-f", Path("out/build.ninja").resolve(), "-t", "commands")
    assert "libmpi_abi.so.1" in listing.succeeds().out


def test_without_a_recent_verbs_header_the_transport_is_left_out():
    Path("old/infiniband").mkdir(parents=True)
    Path("old/infiniband/verbs.h").touch()
    outcome = configure(f"--cflags=-I{Path('old').resolve()}").succeeds()
    assert "no verbs transport; on Debian, install libibverbs-dev" in outcome.out
    text = Path("out/build.ninja").read_text()
    assert "WEFT_HAS_VERBS" not in text and "verbs/device" not in text and "shm/ring" in text


def test_includes_may_only_go_down():
    layers("src/api/a.c", '#include "util/b.h"').succeeds()
    layers("src/util/b.h", '#include "api/a.h"').fails(1, "b.h:1: util may not include api/a.h")
    layers("src/transports/shm/c.c", "#include <mpi.h>").fails(1, "may not include mpi.h")
    layers("src/tools/d.c", '#include "core/comm.h"').fails(1, "tools may not include core")
    layers("src/novel/e.c", "").fails(1, "src/novel has no place among the layers")


main()
