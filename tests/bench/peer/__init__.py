"""The peer: a server on the OpenAI Agents SDK, in a venv of its own under .bench/."""

import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from tests.bench.programs import running
from tests.programs import free_port
from tests.site import ROOT

HERE = Path(__file__).parent
VENV = ROOT / ".bench" / "peer"
PYTHON = VENV / "bin" / "python"


def install():
    wanted, installed = HERE / "requirements.txt", VENV / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        print(f"  Installing the peer in {VENV.relative_to(ROOT)}", flush=True)
        subprocess.run([sys.executable, "-m", "venv", "--clear", VENV], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", wanted], check=True)
        shutil.copy(wanted, installed)


@asynccontextmanager
async def serving(bench, model, *mcp_urls, recording=None):
    """Gives its URL and its `Program`."""
    install()
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [PYTHON, HERE / "server.py", port, model.base_url, bench.folder() / "sessions.db", *mcp_urls]
    env = {**os.environ, "RECORDING": str(recording.resolve())} if recording else None
    async with running(command, url, core=bench.server_core, env=env) as program:
        yield url, program
