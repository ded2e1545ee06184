"""Sitemaps and sitemap indexes, packed or not."""

import gzip
import io

from lxml import etree

from engine.documents.document import unreadable
from engine.documents.jobs import LARGEST_FILE, Sitemap


def read_sitemap(content: bytes) -> Sitemap:
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LARGEST_FILE)
    root = etree.fromstring(content.strip(), etree.XMLParser(resolve_entities=False, no_network=True))
    if etree.QName(root).localname not in ("urlset", "sitemapindex"):
        raise unreadable("It is XML, but no sitemap.")
    pages, sitemaps = (
        [place.text.strip() for place in root.iterfind(f"{{*}}{tag}/{{*}}loc") if place.text]
        for tag in ("url", "sitemap")
    )
    return Sitemap(pages[:50_000], sitemaps[:1000])
