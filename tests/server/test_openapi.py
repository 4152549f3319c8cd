import os
import subprocess
import sys
from pathlib import Path

import toy


def test_schemathesis_finds_no_server_error_and_no_undescribed_response(serve, tmp_path):
    client = serve()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.url}/openapi.json"),
            *("--checks", checks, "--max-examples", "15", "--seed", "0", "--phases", "coverage,fuzzing"),
            *("--suppress-health-check", "all", "--request-timeout", "60", "--no-color"),
        ],
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": "real_audio_hook", "PYTHONPATH": str(Path(toy.__file__).parent)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    metrics = client.get("/metrics").text
    for operation in ("identify", "compare", "timeline", "enhance", "mix", "enroll"):
        assert f'operation="{operation}",status="200"' in metrics
