"""From a page's words to its pieces of text, with what is raised, struck out or linked."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from engine.documents.formats import marks
from engine.documents.formats.pdf import direction
from engine.documents.formats.pdf.shapes import Box, Piece, Rule, Word

_BULLET = re.compile(r"[•◦▪▫■●○‣⁃∙·➢⮚►–—*☐☑☒✓✔✗✘-]|\(?(\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)]|\d+(\.\d+)+\.?")
_CURRENCY = re.compile("[$€£¥]")
_LIGATURES = re.compile("[\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
_SURROGATES = re.compile("[\ud800-\udfff]")


def insert(words: list[Word], box: Box, text: str) -> None:
    """Puts a field's value among the words: beside its label, or else after the nearest word above it."""
    middle = (box.top + box.bottom) / 2 if box.height < 30 else box.top + 8
    level = [at for at, word in enumerate(words) if abs(word.centre[1] - middle) < word.size * 0.8]
    if level:
        at = min(level, key=lambda at: max(box.left - words[at].right, words[at].left - box.right))
        base, size, at = words[at].base, words[at].size, at + (words[at].left < box.left)
    else:
        above = [at for at, word in enumerate(words) if word.base < middle]
        at = max(above, key=lambda at: (round(words[at].base), at), default=-1) + 1
        base, size = middle + 3, 10
    words.insert(at, Word(text, box.left, min(box.right, box.left + len(text) * size), base, size, spaced=True))


def mark(words: list[Word], strokes: list[Rule], links: list[tuple[Box, str]]) -> None:
    strokes = sorted(strokes)
    for word in words if strokes else ():
        first, last = (bisect(strokes, (word.base - word.size * share,)) for share in (0.5, 0.15))
        covered = sum(max(min(each.end, word.right) - max(each.start, word.left), 0) for each in strokes[first:last])
        word.struck = covered > (word.right - word.left) * 0.6
    by_height = sorted(words, key=lambda word: word.centre[1]) if links else []
    heights = [word.centre[1] for word in by_height]
    for box, address in links:
        for word in by_height[bisect(heights, box.top) : bisect(heights, box.bottom)]:
            if box.holds(*word.centre):
                word.link = address


def assembled(words: list[Word], down: list[Rule]) -> list[Piece]:
    lines = list(_lines(words, sorted(down)))
    pieces: list[Piece] = []
    for line in lines:
        main = max(line, key=lambda word: (round(word.size), len(word.text)))
        left, right = min(word.left for word in line), max(word.right for word in line)
        is_bold = all(word.bold for word in line)
        piece = Piece(_text(line, main), left, right, main.base, main.size, is_bold, len(pieces))
        if pieces and _leads(pieces[-1], piece, pieces[-2] if len(pieces) > 1 else None, down):
            pieces[-1].text, pieces[-1].right = f"{pieces[-1].text} {piece.text}", right
        elif piece.text:
            pieces.append(piece)
    return pieces


def _leads(sign: Piece, piece: Piece, before: Piece | None, down: list[Rule]) -> bool:
    """Whether it is the bullet or number of a list's item, or a currency set apart from its amount."""
    if len(sign.text) > 12 or abs(sign.base - piece.base) > piece.size / 2 or piece.left < sign.right:
        return False
    if _CURRENCY.fullmatch(sign.text):
        is_sign = piece.text[:1].isdigit() and not (before and before.right > sign.left - sign.size * 2 > before.left)
    else:
        is_first = not before or abs(before.base - sign.base) > sign.size / 2
        is_near = piece.left - sign.right < piece.size * 3 and any(map(str.isalpha, piece.text))
        is_sign = is_first and is_near and bool(_BULLET.fullmatch(sign.text))
    return is_sign and not any(sign.right < rule.at < piece.left and rule.start < sign.base < rule.end for rule in down)


def _lines(words: list[Word], down: list[Rule]) -> Iterator[list[Word]]:
    # Where a file writes its spaces, a gap without one parts two cells, however narrow it is.
    has_spaces = sum(word.spaced for word in words) * 10 > len({word.whole for word in words})
    for level in _levels(words):
        if _has_right_to_left(level):
            parts = list(_parted(_glyphs(level), down, has_spaces=False))
            yield from parts[::-1] if direction.is_right_to_left("".join(word.text for word in level)) else parts
        else:
            yield from _parted(level, down, has_spaces=has_spaces)


def _levels(words: list[Word]) -> Iterator[list[Word]]:
    """The runs of words that the file draws on one line."""
    start = 0
    for (_, last), (at, word) in pairwise((at, word) for at, word in enumerate(words) if not _is_accent(word)):
        # Text that is raised or lowered is mostly smaller. The next cell may stand half a line lower.
        if abs(word.base - last.base) > max(word.size, last.size) * (0.45 if word.size == last.size else 0.6):
            while _is_accent(words[at - 1]) and abs(words[at - 1].base - word.base) < word.size / 2:
                at -= 1
            yield words[start:at]
            start = at
    yield from filter(None, [words[start:]])


def _parted(level: list[Word], down: list[Rule], *, has_spaces: bool) -> Iterator[list[Word]]:
    line = level[:1]
    for last, word in pairwise(level):
        start, end = (last.right, word.left) if word.right > last.left else (word.right, last.left)
        is_apart = has_spaces and not word.spaced and word.whole != last.whole and word.source != last.source
        between = down[bisect(down, (start - 1,)) : bisect(down, (end + 1,))] if end > start else ()
        is_ruled = any(rule.start < word.centre[1] < rule.end and rule.end - rule.start > 12 for rule in between)
        if is_ruled or end - start > max(word.size, last.size) * (0.4 if is_apart else 1.0):
            yield line
            line = []
        line.append(word)
    yield line


def _has_right_to_left(words: list[Word]) -> bool:
    return bool(direction.RIGHT_TO_LEFT.search("".join(word.text for word in words)))


def _is_accent(word: Word) -> bool:
    return bool(unicodedata.combining(word.text[0]))


def _glyphs(letters: list[Word]) -> list[Word]:
    """From left to right, each with its accents. PDFium gives the letters of a ligature one box, and turns them."""
    glyphs: list[Word] = []
    for letter in [each for each in letters if not _is_accent(each)] or letters:
        if glyphs and (letter.left, letter.right) == (glyphs[-1].left, glyphs[-1].right):
            is_turned = direction.RIGHT_TO_LEFT.match(letter.text)
            glyphs[-1].text = letter.text + glyphs[-1].text if is_turned else glyphs[-1].text + letter.text
        else:
            glyphs.append(letter)
    glyphs.sort(key=lambda glyph: glyph.left + glyph.right)
    for accent in filter(_is_accent, letters):
        own = [glyph for glyph in glyphs if glyph.source == accent.source] or glyphs
        letter = min(own, key=lambda glyph: abs(glyph.centre[0] - accent.centre[0]))
        letter.text += accent.text
        letter.left, letter.right = min(letter.left, accent.left), max(letter.right, accent.right)
    return glyphs


def _text(line: list[Word], main: Word) -> str:
    is_backwards = _has_right_to_left(line)
    text = ""
    for (link, is_struck), run in groupby(_typed(line) if is_backwards else _spaced(line), _look):
        part = ""
        for shift, words in groupby(run, lambda word: _shift(word, main)):
            piece = "".join(word.text for word in words)
            if shift and piece.strip():
                sign = marks.raised if shift > 0 else marks.lowered
                piece = " " * piece.startswith(" ") + sign(piece.strip(), text + part)
            part += piece
        space, part = " " * part.startswith(" "), part.strip()
        part = marks.struck(part) if is_struck and part else part
        is_spelled_out = part.strip(".,;()").removeprefix("www.") in link and re.search(r"[./@]\w", part)
        text += space + (f"[{part}]({link})" if link and part and not is_spelled_out else part)
    if not text.isascii():
        text = _LIGATURES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        if _SURROGATES.search(text):
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return (direction.with_brackets_right(text) if is_backwards else text).strip()


def _look(word: Word) -> tuple[str, bool]:
    return word.link, word.struck


def _shift(word: Word, main: Word) -> int:
    if word.size > main.size * 0.92:
        return 0
    return (word.base < main.base - main.size * 0.15) - (word.base > main.base + main.size * 0.08)


def _spaced(line: list[Word]) -> list[Word]:
    for last, word in pairwise(line):
        # PDFium also sees a new word where text only rises or sinks.
        is_close = abs(word.left - last.right) < word.size * 0.1 and abs(word.base - last.base) > 0.5
        if word.spaced or not (word.whole == last.whole != -1 or is_close):
            word.text = f" {word.text}"
    return line


def _typed(line: list[Word]) -> list[Word]:
    glyphs = line[:1]
    for last, word in pairwise(line):
        if word.left - last.right > word.size * (0.3 if word.whole == last.whole else 0.12):
            glyphs.append(Word(" ", last.right, word.left, word.base, word.size))
        glyphs.append(word)
    typed = []
    space = ""
    for word in (glyphs[at] for at in direction.as_typed([glyph.text for glyph in glyphs])):
        if word.text != " ":
            word.text = space + word.text
            typed.append(word)
        space = " " if word.text == " " else ""
    return typed
