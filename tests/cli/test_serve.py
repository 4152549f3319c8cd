import re
import signal
import subprocess
import sys

import httpx
from toy import demo_clip


def test_it_serves_on_loopback_logs_no_request_and_stops_on_ctrl_c(tmp_path):
    command = [sys.executable, "-c", "from earmark.cli import main; main()", "serve", "--port", "0", "--engine", "gmm"]
    with subprocess.Popen([*command, "--db", tmp_path / "voices.db"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
            files = {"audio": demo_clip("ada", 1).read_bytes()}
            assert httpx.post(f"{url}/v1/speakers/ada", files=files, timeout=60, trust_env=False).json()["added"] == 1
            server.send_signal(signal.SIGINT)
            assert server.communicate(timeout=60)[1] == "earmark: interrupted\n"
        finally:
            server.kill()
    assert server.returncode == 130


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("earmark.server")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    run = cli("serve", "--port", 0)
    assert run.exit_code == 2
    assert "earmark[server]" in run.stderr
