"""mpiexec's command line."""

import json
import re
import sys
from pathlib import Path

from harness import main, mpiexec


def shell(command):
    return "sh", "-c", command


def test_arguments_stay_text():
    words = ["two words", "", "*", "$HOME", "$(touch x)", "a;b", "'\"\\", "-n", "007", "é\n", "a:b"]
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    lines = mpiexec("-n", 2, sys.executable, "-c", echo, *words).succeeds().sorted_lines
    assert list(map(json.loads, lines)) == [words, words]
    assert not Path("x").exists()


def test_each_spelling_of_the_count():
    for spelling in "-n 3", "-np 3", "--np 3", "--np=3", "-n 3 --":
        outcome = mpiexec(*spelling.split(), *shell("echo $WEFT_RANK/$WEFT_SIZE"))
        assert outcome.succeeds().sorted_lines == ["0/3", "1/3", "2/3"], spelling


def test_variables_for_the_job_and_for_one_program():
    show = shell('echo "$WEFT_RANK|$A|$B|$C|$D"')
    options = ["-x", "A=1 = 1", "-genv", "B", "$2", "-env", "C", "3", "-x", "D"]
    outcome = mpiexec(*options, *show, ":", *show, D="4")
    assert outcome.succeeds().sorted_lines == ["0|1 = 1|$2|3|4", "1|1 = 1|$2||4"]


def test_working_directory():
    folder = Path("a folder").resolve()
    folder.mkdir()
    outcome = mpiexec("-wdir", folder.name, "pwd", ":", "pwd")
    assert outcome.succeeds().sorted_lines == [str(folder.parent), str(folder)]


def test_help_and_version():
    assert mpiexec("--help").succeeds().out.startswith("Usage: mpiexec")
    assert re.fullmatch(r"mpiexec \(Weft\) [\d.]+\n", mpiexec("--version").succeeds().out)


def test_bad_options_are_named_and_start_nothing():
    complaints = {
        "-n 0": "-n is given '0', but needs a whole number from 1 to 65536",
        "-n -1": "-n is given '-1'",
        "-n 2x": "-n is given '2x'",
        "-n 1.5": "-n is given '1.5'",
        "-n 65537": "-n is given '65537'",
        "-n 99999999999999999999": "-n is given '99999999999999999999'",
        "-n": "-n is given 'touch'",
        "--np=": "is given ''",
        "-n 65536 true :": "at most 65536 ranks, not 65537",
        "--frobnicate": "unknown option '--frobnicate'",
        "--report-bindings=yes": "--report-bindings takes no value",
        "--bind-to cores": "'cores', but needs auto, none, hwthread, core, numa or package",
        "--grace soon": "'soon', but needs a number of seconds",
        "-wdir missing": "'missing', which is not a directory",
        "-x =1": "names no variable",
        "-host elsewhere.invalid": "'elsewhere.invalid': jobs run on this machine only",
        ":": "no program to run",
    }
    for options, complaint in complaints.items():
        mpiexec(*options.split(), "touch", "started").fails(2, complaint)
    assert not Path("started").exists()


def test_incomplete_command_lines():
    mpiexec().fails(2, "no program to run")
    mpiexec("-n").fails(2, "-n needs a value")
    mpiexec("-n", 2).fails(2, "no program to run")
    mpiexec("true", ":").fails(2, "no program to run")


def test_a_program_that_cannot_run():
    mpiexec("-n", 4, "./missing").fails(127, r"cannot run './missing' as rank \d: No such file")
    Path("data").touch()
    mpiexec("-n", 4, "./data").fails(126, r"cannot run './data' as rank \d: Permission denied")


main()
