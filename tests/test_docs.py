"""Every `sh` and `python` block of the manual runs, in order within its page."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from support import ROOT, command

from sweep.tables.schema import SCHEMAS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALL = re.compile(r"^python3\.14 -m venv .* && pip install \S+ && (pytest)?", re.MULTILINE)  # this ran to get here


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    (tools := tmp_path / "bin").mkdir()
    for name, words in {"hmmsweep": command(), "python": [sys.executable]}.items():
        (tools / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (tools / name).chmod(0o755)
    (tmp_path / "cli.py").symlink_to(ROOT / "cli.py")
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", INSTALL.sub("", code)], capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_installs_only_into_an_environment_of_its_own():
    """Debian's and Homebrew's Python refuse any other."""
    commands = [code for language, code in BLOCK.findall((ROOT / "README.md").read_text()) if language == "sh"]
    assert [bool(INSTALL.match(code)) for code in commands] == [True, True]


def test_every_column_is_documented():
    manual = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("tables", "order", "claims"))
    assert [name for schema in SCHEMAS.values() for name in schema.names if f"`{name}`" not in manual] == []
