"""libFuzzer against the decoder of frames, and their sorting."""

import struct

from fuzzing import fuzz, skip_unless_usual_build
from harness import ROOT, main

skip_unless_usual_build()

SOURCES = "tests/ofi/programs/fuzz_frames.c", "src/transports/ofi/frame.c"
NET = "src/transports/net/packet_form.c", "src/transports/net/sorter.c"
HELPED = 7
PACKET, PING = 0, 1


def frame(number, kind, body=b""):
    content = struct.pack("=QQiHH", 0, 0, 1, kind, 0) + body
    return struct.pack("<BH", number << 5 | HELPED, len(content)) + content


def test_no_frame_does_harm():
    records = struct.pack("=iBBHQ", 1, 0, 0, 0, 0) + struct.pack("=I28x", 32 << 8 | 1) * 2
    first = frame(2, PING) + frame(1, PACKET, records) + frame(0, PING)
    fuzz([ROOT / name for name in (*SOURCES, *NET)], first, 1200)


main()
