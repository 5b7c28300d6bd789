"""Text without what is no part of its meaning: escapes, wrong decodings, spare spaces, case and accents."""

import re
import unicodedata
from functools import lru_cache

ESCAPE = r"""''|\\'|&#?\w+;|\\u[0-9a-fA-F]{4}|_x00[01][0-9A-F]_"""
MISREAD = "[\u00c2-\u00f0][\u0080-\u00bf\u0152-\u0192\u02c6\u02dc\u2013-\u203a\u20ac\u2122]|\u221a[^ -~]|\u201a\u00c4"
"""The first two bytes of a character in UTF-8, read as Windows-1252, Latin-1 or Mac Roman."""
INVISIBLE = "[\u00ad\u200b\u2060\ufeff]"
"""Joiners and direction marks are not listed, since some scripts need them."""
ODD_SPACE = "[\u00a0\u2000-\u200a\u202f]"
_CODE_POINT = re.compile(r"(?<![:\\])\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|_x(00[01][0-9A-F])_")
"""As JSON and Excel write them. Half of a surrogate pair is no character."""
_SEPARATORS = re.compile(r"""[\s.,;:'\u2019"`_/|\\()\[\]*†‡~^\u2013-]+""")
_ESCAPED_QUOTE = re.compile(r"(?<=[^\W\d_])(?:''|\\')(?=[^\W\d_])")
_MARKUP = re.compile(r"</?\w[^<>]*>|= *'|^\s*[\[{]\s*[\"'{]")
_LONGEST_GRADE = 3
"""After so few characters a mark has a meaning. More miss more stray marks."""
_KEPT_TEXTS = 20_000
"""More use more memory, and spare more repeated work."""


def unescaped(text: str) -> str:
    """The text as it was meant. Markup and code stay as they are.

    >>> [unescaped(text) for text in ("O''Neill", "Marks &amp; Spencer", "12'' vinyl", "<b>R&amp;D</b>")]
    ["O'Neill", 'Marks & Spencer', "12'' vinyl", '<b>R&amp;D</b>']
    """
    if not re.search(ESCAPE, text) or _MARKUP.search(text):
        return text
    from ftfy.fixes import unescape_html

    return _ESCAPED_QUOTE.sub("'", unescape_html(_CODE_POINT.sub(lambda code: chr(int(code[1] or code[2], 16)), text)))


def decoded(text: str) -> str:
    """
    >>> decoded("KÃ¶ln"), decoded("SÃO PAULO")
    ('Köln', 'SÃO PAULO')
    """
    if text.isascii() or not re.search(MISREAD, text):
        return text
    from ftfy import fix_encoding

    return fix_encoding(text)


def visible(text: str) -> str:
    """Without invisible characters, and with plain spaces."""
    return re.sub(ODD_SPACE, " ", re.sub(INVISIBLE, "", text))


@lru_cache(_KEPT_TEXTS)
def tidied(text: str) -> str:
    """Without escapes, a wrong decoding, invisible characters or spaces to spare."""
    return " ".join(visible(decoded(unescaped(text))).split())


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    return "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))


@lru_cache(_KEPT_TEXTS)
def letters(text: str) -> str:
    """Its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unaccented(text).casefold()))


def fingerprint(text: str) -> str:
    """Equal for the spellings of one thing. Signs, and marks in or before a number, have a meaning and stay.

    >>> [fingerprint(text) for text in (" São-Paulo.", "A-", "1.5 l", "1 - 5", "-5")]
    ['saopaulo', 'a-', '1.5l', '1-5', '-5']
    """
    text = unaccented(tidied(text)).lower().replace("&", " and ")

    def kept(run: re.Match[str]) -> str:
        before, after, marks = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1], run[0].strip()
        if after.isdigit():
            is_sign = marks and run[0][-1] in "-.(" and (not before or " " in run[0])
            return marks.replace(" ", "") or " " if before.isdigit() or is_sign else ""
        # As in the grades 'A-' and 'A*', a length of 5' and the interval (0, 1].
        return marks.strip(".,; ") if not after and (before.isdigit() or run.start() <= _LONGEST_GRADE) else ""

    return _SEPARATORS.sub(kept, text)


def case_of(text: str) -> str:
    return "upper" if text.isupper() else "lower" if text.islower() else "title" if text[0].isupper() else "mixed"
