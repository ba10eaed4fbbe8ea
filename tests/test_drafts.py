"""Several processes that write to one place."""

import subprocess
import sys

COUNT_UP = """
import sys, time
from pathlib import Path
from absa_core.storage.drafts import claim, write_text
path = Path(sys.argv[1])
for _ in range(40):
    with claim(path, wait=True):
        count = int(path.read_text())
        time.sleep(0.002)
        write_text(path, str(count + 1))
    time.sleep(0.01)
"""


def test_writers_that_wait_for_each_other_all_get_their_turn(tmp_path):
    (path := tmp_path / "count").write_text("0")
    writers = [subprocess.Popen([sys.executable, "-c", COUNT_UP, path]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert path.read_text() == "160" and list(tmp_path.iterdir()) == [path]
