"""Files and calls that the tests of knowledge bases share."""

import asyncio
import io
import json
import zipfile

from tests.site import ok
from tests.standins.base import WAIT_SECONDS


async def upload(site, filename, content, base="help", **query):
    content = content.encode() if isinstance(content, str) else content

    async def pieces():
        for start in range(0, len(content), 2**19):
            yield content[start : start + 2**19]

    return await site.admin.put(f"/api/knowledge/{base}/documents/{filename}", content=pieces(), params=query)


async def search(site, query, base="help", **more):
    return ok(await site.admin.get(f"/api/knowledge/{base}/search", params={"q": query, **more}))["results"]


async def texts(site, query, **more):
    return [result["text"] for result in await search(site, query, **more)]


async def passages(site, document, base="help"):
    answer = ok(await site.admin.get(f"/api/knowledge/{base}/passages", params={"document": document}))
    return [(each["heading"], each["text"]) for each in answer["passages"]]


async def documents(site, base="help"):
    return [each["name"] for each in ok(await site.admin.get(f"/api/knowledge/{base}/documents"))["documents"]]


async def settled(site, base="help", seconds=WAIT_SECONDS):
    """The base's only web source, once its refresh is over."""
    async with asyncio.timeout(seconds):
        while True:
            [source] = ok(await site.admin.get(f"/api/knowledge/{base}/sources"))["sources"]
            if source["state"] in ("ready", "failed"):
                return source
            await asyncio.sleep(seconds / 1000)


def searching(query):
    """A message that makes the stand-in model's script `calling` search."""
    return f"search_knowledge {json.dumps({'query': query})}"


def pdf(*pages, trailer=""):
    """A page is a line of text, or None for a picture."""
    picture = "q 200 0 0 200 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
    kids = " ".join(f"{4 + 2 * place} 0 R" for place in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for text in pages:
        drawn = picture if text is None else f"BT /F1 10 Tf 20 700 Td ({text}) Tj ET"
        page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >>"
        objects.append(f"<< {page} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R {trailer} >>\n%%EOF".encode("cp1252")


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def archive(entries):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, (piece, times) in entries.items():
            with packed.open(name, "w") as entry:
                for _ in range(times):
                    entry.write(piece)
    return file.getvalue()
