"""A formula as one line of text, such as `((L+W)/2)`."""

from typing import Any

from engine.documents.formats.marks import grouped

_OMML = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"


def from_office(element: Any) -> str:
    """From Office's own notation, OMML."""
    name = _name(element)
    if name == "t":
        return str(element.text or "")
    if name.endswith("Pr") or name in ("del", "moveFrom"):
        return ""
    parts = [(_name(child), from_office(child)) for child in element]
    part, items = dict(parts), [text for child, text in parts if child in ("e", "mr")]
    base, scripts = part.get("e", ""), _scripts(part.get("sub", ""), part.get("sup", ""))

    def sign(key: str, usual: str) -> str:
        found = element.find(f"{_OMML}{name}Pr/{_OMML}{key}")
        return usual if found is None else str(found.get(f"{_OMML}val", ""))

    match name:
        case "f":
            return _fraction(part.get("num", ""), part.get("den", ""))
        case "sSup" | "sSub" | "sSubSup":
            return grouped(base) + scripts if base else scripts
        case "sPre":
            return scripts + base
        case "rad":
            return _root(base, part.get("deg", ""))
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(items) + sign("endChr", ")")
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {base}"
        case "func":
            return f"{part.get('fName', '')} {base}"
        case "limLow" | "limUpp":
            return base + (_scripts(part.get("lim", ""), "") if name == "limLow" else _scripts("", part.get("lim", "")))
        case "m" | "mr" | "eqArr":
            return (", " if name == "mr" else "; ").join(items)
    return "".join(text for _, text in parts)


def from_mathml(element: Any) -> str:
    name = _name(element)
    if name in ("annotation", "annotation-xml", "mphantom", ""):
        return ""
    parts = [from_mathml(child) for child in element if _name(child)]
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            return _fraction(first, second)
        case "msup" | "mover":
            return grouped(first) + _scripts("", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return grouped(first) + _scripts(second, third)
        case "msqrt":
            return _root("".join(parts), "")
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return f"{element.get('open', '(')}{', '.join(parts)}{element.get('close', ')')}"
        case "mtable" | "mtr":
            return (", " if name == "mtr" else "; ").join(parts)
        case "mspace":
            return " "
    return str(element.text or "").strip("\n\t ") + "".join(parts)


def _name(element: Any) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2] if isinstance(element.tag, str) else ""


def _fraction(above: str, below: str) -> str:
    """The outer brackets keep 1½ from reading as 11/2."""
    return f"({grouped(above)}/{grouped(below)})"


def _root(base: str, degree: str) -> str:
    return f"({base})^(1/{degree})" if degree else f"√({base})"


def _scripts(below: str, above: str) -> str:
    return (below and f"_{grouped(below)}") + (above and f"^{grouped(above)}")
