import subprocess
import sys
from pathlib import Path

from tests.support import ROOT


def test_a_strict_type_checker_infers_users_types_and_finds_their_mistakes():
    sample = Path(__file__).with_name("user_code.py")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", str(sample)]

    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    assert run.stdout.strip() == "Success: no issues found in 1 source file", run.stdout + run.stderr


def test_the_package_is_marked_as_typed():
    assert (ROOT / "chronicle_py" / "py.typed").exists()
