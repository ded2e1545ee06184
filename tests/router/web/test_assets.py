from router.http import pages
from tests.site import refused


async def test_a_built_file_is_served_compressed_or_plain_and_can_be_cached(site, bundles):
    http, path = site.client(), f"/assets/{pages.bundle('visitor').style}"
    packed = await http.get(path, headers={"Accept-Encoding": "gzip"})
    plain = await http.get(path, headers={"Accept-Encoding": "identity"})
    assert packed.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert packed.text == plain.text
    assert "--accent" in plain.text
    assert plain.headers["content-type"].startswith("text/css")
    assert "immutable" in plain.headers["cache-control"]
    assert (await http.get(path, headers={"If-None-Match": plain.headers["etag"]})).status_code == 304


async def test_only_built_files_are_served(site, bundles):
    for name in ["manifest.json", "..%2Fpackage.json", "missing.js", "ü" * 200]:
        refused(await site.client().get(f"/assets/{name}"), 404, "not_found")
