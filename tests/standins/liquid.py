"""Whether Chatwoot would run any of an outgoing text as a Liquid template."""

import re

_TAG = re.compile(r"\{%.*?%\}|\{\{.*?\}\}?|\{\{|\{%", re.DOTALL)
_END_RAW = re.compile(r"\{%-?\s*endraw\s*-?%\}\Z")


def runs_liquid(text):
    """Chatwoot makes what stands between two backticks a raw block. Any other tag, even a broken one, counts."""
    template, wrapped = re.subn(r"`.*?`", r"{% raw %}\g<0>{% endraw %}", text, flags=re.DOTALL)
    raw, blocks = False, 0
    for tag in _TAG.findall(template):
        if raw:
            raw = not _END_RAW.search(tag)
        elif tag == "{% raw %}":
            raw, blocks = True, blocks + 1
        else:
            return True
    return raw or blocks != wrapped
