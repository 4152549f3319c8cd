import subprocess
import sys
from pathlib import Path

LOAD = Path(__file__).parents[2] / "benchmarks" / "load.py"


def test_sixteen_clients_get_no_error_and_lose_no_enrolment():
    run = subprocess.run([sys.executable, LOAD, "--requests", "84", "--engine", "gmm"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "84 requests from 16 clients, gmm engine: 0 errors\nenrolments: 3 sent, 0 lost" in run.stdout
