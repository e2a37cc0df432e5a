"""The provider in the manual, run as a reader would run it."""

import re
import subprocess
import sys

from chronicle_py.testing import StoreConformance
from tests.servers.server import CHECKOUT


def test_the_manuals_provider_passes_the_whole_suite(tmp_path):
    page = (CHECKOUT / "docs" / "custom-provider.md").read_text()
    for name, code in re.findall(r"`(\w+\.py)`\.\s+```python notest\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(code)
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path / 'temp'}"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    tests = [name for name in dir(StoreConformance) if name.startswith("test_")]
    assert output.splitlines()[-1].startswith(f"{len(tests)} passed in"), output
