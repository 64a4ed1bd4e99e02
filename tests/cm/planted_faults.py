"""A fault that is planted in a copy of the manager's source makes a test fail."""

import functools
import sys
from pathlib import Path

from harness import BUILD, LANGUAGE, ROOT, SKIP, main, run

if BUILD != ROOT / "build":
    print("this is the same for every build")
    sys.exit(SKIP)

SOURCES = ROOT / "src/cm_udcm"
CC = ["cc", *LANGUAGE, f"-I{ROOT}/src", f"-I{BUILD}/include"]


@functools.cache
def compiled(source):
    run(*CC, "-c", source, "-o", f"{source.stem}.o").succeeds()
    return f"{source.stem}.o"


def is_caught(file, sound, faulty, test, report):
    text = (SOURCES / file).read_text()
    assert text.count(sound) == 1, f"{file} no longer has exactly one {sound}"
    Path("faulty.c").write_text(text.replace(sound, faulty))
    others = [path for path in SOURCES.glob("*.c") if path.name != file]
    others += [ROOT / "src/util/fatal.c", ROOT / f"tests/cm/{test}.c"]
    run(*CC, "faulty.c", *map(compiled, others), "-o", test).succeeds()
    run(f"./{test}").fails(1, report)


def is_found_by_exploring(sound, faulty, rule):
    is_caught("protocol.c", sound, faulty, "explore", f"VIOLATED: {rule}")


def test_opening_without_word_that_the_peer_is_attached():
    is_found_by_exploring("if (state.confirmed)", "if (true)", "opened before the other end")


def test_crediting_an_answer_to_the_wrong_incarnation():
    is_found_by_exploring("if (!for_me) {", "if (!state->mine) {", "opened before the other end")


def test_destroying_before_the_peer_has_drained():
    sound, faulty = "kind == WEFT_CM_SAY_DRAINED && state", "kind >= WEFT_CM_SAY_DRAINING && state"
    is_found_by_exploring(sound, faulty, "destroyed while data may be on its way")


def test_withdrawing_after_the_peer_may_have_opened():
    sound = "if (state.phase == WEFT_CM_OFFERED) {"
    faulty = "if (state.phase == WEFT_CM_OFFERED || state.phase == WEFT_CM_ATTACHED) {"
    is_found_by_exploring(sound, faulty, "(destroyed while data|opened before the other end)")


def test_believing_a_stale_farewell():
    sound, faulty = "GONE && message->from == state->theirs", "GONE"
    is_found_by_exploring(sound, faulty, "(destroyed while data|opened before|fail without)")


def test_believing_a_stale_refusal():
    is_found_by_exploring("if (for_me && state", "if (state", "fail without a cause")


def test_not_answering_for_a_queue_pair_that_is_gone():
    is_found_by_exploring("say(next, WEFT_CM_SAY_GONE, message->to, 0);", "", "stuck")


def test_forgetting_a_wish():
    is_found_by_exploring("wanted = next->state.wanted;", "wanted = false;", "a wish is forgotten")


def test_leaking_a_queue_pair():
    is_found_by_exploring("|= next->state.mine != 0", "|= wanted", "(a queue pair is|destroyed tw)")


def test_letting_offers_take_all_the_room():
    is_caught("room.c", "room->limit / 2", "room->limit", "all_to_all", "!net.pending")


def test_never_closing_a_busy_connection():
    sound = "++seat->busy_looks > STARVING_LOOKS"
    is_caught("room.c", sound, "false", "scenarios", "link->stage == OPEN")


def test_blaming_a_peer_that_answers():
    is_caught("manager.c", "moved || next.actions.heard", "moved", "scenarios", "stage == CREATED")


def test_blaming_a_peer_for_a_late_timer():
    sound = "connection->doublings = weft_min(connection->doublings + 1U, MOST_DOUBLINGS);"
    faulty = sound + "connection->silence += now - connection->timer.due;"
    is_caught("manager.c", sound, faulty, "scenarios", "net.fails == 0")


def test_taking_the_datagrams_of_another_job():
    sound = "be64toh(wire.job) != addressee->job"
    is_caught("datagram.c", sound, "false", "datagrams", "!weft_cm_receive")


main()
