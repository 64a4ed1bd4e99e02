"""Settings, as weft-info, mpiexec and a program alone each meet them."""

import re

from harness import MPIEXEC, ROOT, WEFT_INFO, main, program, run

HELLO = program("tests/launch/programs/hello.c")
# This spares it the networks' libraries, which are slow to load.
INFO = "env", "WEFT_TRANSPORTS=shm", WEFT_INFO
READERS = INFO, [HELLO], [MPIEXEC, "-n", 3, HELLO]


def test_a_bad_value_stops_start_up_and_names_the_valid_ones():
    complaint = "^weft: WEFT_SPREAD is 'sometimes', but must be auto, always or never$"
    for command in READERS:
        assert run(*command, WEFT_SPREAD="sometimes").fails(1, complaint).out == ""


def test_letter_case_and_blanks_do_not_matter_in_a_value():
    for text in "NEVER", "Never", " never\r":
        run(HELLO, WEFT_SPREAD=text).succeeds()
        assert "WEFT_SPREAD=never (the default is auto)" in run(*INFO, WEFT_SPREAD=text).out


def test_a_name_keeps_its_letter_case():
    shown = run(*INFO, WEFT_INTERFACE=" enP1s0 ").succeeds().out
    assert "WEFT_INTERFACE=enP1s0 (the default is empty)" in shown


def test_a_list_takes_only_known_words():
    shown = run(WEFT_INFO, WEFT_TRANSPORTS="Verbs, SHM").out
    assert "WEFT_TRANSPORTS=verbs,shm (the default is all)" in shown
    complaint = "'shm,tcp', but must be shm, psm2, verbs or ofi, several with commas .*, or all$"
    run(WEFT_INFO, WEFT_TRANSPORTS="shm,tcp").fails(1, complaint)


def test_an_empty_value_is_the_default():
    for text in "", " ":
        assert "WEFT_SPREAD=auto (default)" in run(*INFO, WEFT_SPREAD=text).succeeds().out


def test_a_misspelt_name_gets_one_warning_with_the_nearest_match():
    nearest = {
        "WEFT_SPRAED": "WEFT_SPREAD",
        "WEFT_SINGLECOPY": "WEFT_SINGLE_COPY",
        "WEFT_clock": "WEFT_CLOCK",
        "weft_spread": "WEFT_SPREAD",
    }
    for typed, name in nearest.items():
        warning = f"weft: ignoring {typed}, which is not a setting; did you mean {name}?\n"
        for command in READERS:
            outcome = run(*command, **{typed: "off"})
            assert (outcome.status, outcome.err) == (0, warning), outcome


def test_a_very_long_name_is_only_a_warning():
    run(*INFO, **{"WEFT_" + "X" * 5000: "1"}).fails(0, "ignoring WEFT_XXX")


def test_other_variables_get_no_warning():
    run(MPIEXEC, HELLO, WEFT_CC="cc", WEFT_CXX="c++", weft_folder="here", WEFTY="1").succeeds()


def test_the_docs_hold_the_table_that_the_declarations_give():
    table = run(WEFT_INFO, "--markdown").succeeds().out
    assert "`WEFT_SPREAD`" in table
    assert f"\n\n{table}\n" in (ROOT / "docs/settings.md").read_text(), (
        f"docs/settings.md should have this table, from weft-info --markdown:\n{table}"
    )


def test_the_version_is_the_newest_in_the_changelog():
    newest = re.findall(r"(?m)^## (\S+)", (ROOT / "CHANGELOG.md").read_text())[0]
    assert run(WEFT_INFO, "--version").succeeds().out == f"Weft {newest}\n"


def test_weft_info_refuses_what_it_does_not_know():
    run(WEFT_INFO, "--all").fails(2, "unexpected argument '--all'")
    assert run(WEFT_INFO, "--help").succeeds().out.startswith("Usage: weft-info")


main()
