"""Hosted chat against `local-shell-mcp`. It runs real shell commands, so `make test` does not collect this file.

python -m venv /tmp/shell && /tmp/shell/bin/pip install local-shell-mcp==5.1.4
SHELL_SERVER=/tmp/shell/bin/local-shell-mcp python -m pytest tests/router/hosted_chat/with_local_shell_mcp.py
"""

import os
import re
import subprocess

import pytest
from playwright.async_api import expect

from tests.programs import free_port
from tests.router.hosted_chat.browsing import app_in, chat_page
from tests.router.web.console.pages import button, say, shows
from tests.site import ok, until


@pytest.fixture
def shell(tmp_path):
    """On loopback alone, in a scratch folder, with its remote and download features off."""
    port, folder = free_port(), tmp_path / "scratch"
    folder.mkdir()
    settings = {"HOST": "127.0.0.1", "PORT": port, "WORKSPACE_ROOT": folder, "AUTH_MODE": "none"}
    settings |= {"REMOTE_ENABLED": "false", "UI_WALLPAPER": "none", "FILE_DOWNLOAD_ENABLED": "false"}
    env = {f"LOCAL_SHELL_MCP_{name}": str(value) for name, value in settings.items()}
    env |= {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    with subprocess.Popen([os.environ["SHELL_SERVER"], "--mode", "mcp"], env=env, cwd=folder) as server:
        yield f"http://127.0.0.1:{port}"
        server.kill()


async def test_a_chat_attaches_a_logical_session_runs_a_tool_and_opens_the_workspace(shell, site, browser):
    chat, page = await chat_page(browser, site)
    ok(await chat.http.put("/api/me/mcp-servers/shell", json={"url": f"{shell}/mcp"}))

    async def is_up():
        return (await chat.http.get("/api/me/mcp-servers/shell/tools")).is_success

    await until(is_up)
    await chat.call("session_manage", action="start", label="From Stellwerk")
    session_id = re.search(r'"session_id": ?"(.+?)"', await chat.decide("once"))[1]
    ok(await chat.http.put(chat.url, json={"session_id": session_id}))

    await page.reload()
    await say(page, 'run_shell {"command": "echo $((6 * 7))"}')
    await shows(page.get_by_role("region", name="Approval"), session_id)
    await button(page, "Allow once").click()
    await expect(page.get_by_role("region", name="Approval")).to_be_hidden()
    assert r"42\n" in await chat.settled()

    await button(page, "Live Workspace").click()
    workspace = await app_in(page.get_by_role("complementary", name="Live Workspace"))
    await shows(workspace, "Logical session started")
    await shows(workspace, "echo $((6 * 7))")
    await expect(workspace.get_by_text("Live", exact=True)).to_be_visible()

    renewal = {"tool": "live_workspace_reconnect", "arguments": {"session_id": session_id}}
    renewed = ok(await chat.http.post(f"{chat.url}/views/workspace.shell/tool-calls", json=renewal))["result"]
    token = renewed["_meta"]["local-shell-mcp/live"]["token"]
    assert "no such tool" in await chat.call("live_workspace_reconnect")
    assert token not in str([exchange.body for exchange in site.model.exchanges])
