import re

from tests.command_line import CommandLine
from tests.site import ROOT, ok


async def test_the_files_in_the_docs_can_be_applied_and_published(site, slack, tmp_path):
    await site.publish()
    await slack.connect(site, "team-slack")
    for page in ("contacts", "desk"):
        example = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.S)[0]
        # The channel is there already, on the stand-in.
        (tmp_path / "shop.yaml").write_text(re.sub(r"(?m)^channels:\n(  .*\n)+", "", example))
        await CommandLine(tmp_path, site).ok("apply", "shop.yaml", "--publish")
    agent = ok(await site.admin.get("/api/agents/shop"))
    assert (agent["live_version"], agent["draft"]["handoff"]["closed_on"]) == (3, ["2030-12-25"])
    assert ok(await site.admin.get("/api/alerts/support"))["chat"] == "C0123ABCD"
