import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.command_line import CommandLine, finish, read_until
from tests.programs import free_port
from tests.site import ROOT, Client, ok


@pytest.fixture
def installed(tmp_path):
    """The command in a new venv. That borrows the libraries of this one, but not its link to the checkout."""
    home = tmp_path / "venv"
    venv.create(home)
    libraries = Path(sysconfig.get_path("purelib", "venv", vars={"base": home}))
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    source = tmp_path / "source"  # The build replaces the bundles, which other tests are serving.
    changing = ("__pycache__", ".*cache", ".hypothesis", ".bench", ".git", ".venv", "data", "dist", "node_modules")
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(*changing))
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("stellwerk-*.whl")
    subprocess.run([*pip, "--python", home / "bin/python", "install", "--no-deps", wheel], check=True)
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin/stellwerk"


@pytest.mark.timeout(300)
async def test_the_wheel_serves_the_sample_from_outside_the_checkout(installed, tmp_path):
    cli, port = CommandLine(tmp_path), free_port()
    cli.program = [installed]
    cli.env["STELLWERK_PORT"] = str(port)
    del cli.env["PYTHONPATH"]

    server = await cli.start("serve", "--sample")
    try:
        advice = await read_until(server.stdout, "Create the owner's account")
        async with Client(f"http://127.0.0.1:{port}", (await cli.ok("key", "sample")).strip()) as http:
            answer = await http.post("/v1/sessions/first/messages", json={"text": "Hello"})
            page = await http.get(re.search(r"http://\S+/s/\w+", advice)[0])
            script = await http.get(re.search(r'/assets/[^"]+\.js', page.text)[0])
    finally:
        server.terminate()
        outcome = await finish(server)
        print(outcome.err)

    assert "no language model" in ok(answer)["reply"]["text"]
    assert (page.status_code, script.status_code) == (200, 200)
    assert outcome.status == 0
