"""What an embedded Ray does differently on other systems, as far as Linux can stand in for them."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import ROOT

from sweep.execution import connection

AS_ON_MACOS = """
import os
import ray._private.utils
from sweep.execution import connection

ray._private.utils.detect_fate_sharing_support = lambda: False
group = os.getpgrp()
with connection.embedded(1, 0):
    print(os.getpgrp() == group != os.getpid())
"""


def test_a_script_stays_in_the_process_group_that_ctrl_c_reaches():
    assert subprocess.check_output([sys.executable, "-c", AS_ON_MACOS], cwd=ROOT, text=True, timeout=100) == "True\n"


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_a_long_temporary_folder_is_avoided_only_where_ray_has_unix_sockets(tmp_path, monkeypatch, platform):
    (long := tmp_path / ("x" * connection.LONGEST_FOLDER)).mkdir()
    with monkeypatch.context() as patched:
        patched.setattr(tempfile, "tempdir", str(long))
        patched.setattr(sys, "platform", platform)
        folder = Path(connection._temporary_folder())
    folder.rmdir()
    assert folder.parent == (long if platform == "win32" else Path("/tmp"))
