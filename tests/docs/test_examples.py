"""Runs each page's examples, in order, as one script. Blocks marked `notest` have tests of their own."""

import subprocess
import sys

import pytest

from tests.support import ROOT, doc_blocks

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]

RUNNER = """
import ast, asyncio, pathlib, sys
source = pathlib.Path(sys.argv[1]).read_text()
code = compile(source, sys.argv[1], "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
if (started := eval(code, globals())) is not None:
    asyncio.run(started)
"""


@pytest.mark.parametrize("page", [page for page in PAGES if doc_blocks(page, "python")])
def test_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n\n".join(doc_blocks(page, "python")))
    run = subprocess.run(
        [sys.executable, "-c", RUNNER, "example.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert run.returncode == 0, run.stderr
