"""The benchmark keeps working as the code changes. Its timings are not tested."""

import json
import subprocess
import sys
from pathlib import Path


def test_rows_agree_with_their_peers_and_reach_the_json(shared, model, tmp_path):
    options = ["--quick", "--rows", "gmm,ubm,svm,subspace,warm", "--json", tmp_path / "rows.json"]
    command = [sys.executable, "-m", "benchmarks", shared / "data", model, *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = json.loads((tmp_path / "rows.json").read_text())["rows"]
    assert [row["target"] for row in rows] == [10, 3, 5, 10, 3, 3, None]
    assert all(row["work"] in done.stdout for row in rows)
