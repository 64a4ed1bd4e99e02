#!/usr/bin/env python3
"""Write build.ninja."""

from pathlib import Path

FLAGS = "-std=c11 -D_GNU_SOURCE -O2 -g -Wall -Wextra -fPIC -pthread -Isrc -Ibuild/include -Ibuild/gen"
sources = sorted(Path("src").rglob("*.c"))
lines = ["rule cc", f"  command = cc {FLAGS} -MMD -MF $out.d -c $in -o $out", "  depfile = $out.d"]
lines += [f"build build/obj/{source}.o: cc {source}" for source in sources]
Path("build.ninja").write_text("\n".join(lines) + "\n")
