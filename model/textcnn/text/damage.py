"""Marks that a fault upstream leaves in a text."""

import re
from functools import cache
from itertools import product

import numpy as np

from textcnn.base.arrays import Bytes1d

_TRAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"  # bytes 80 to BF, as Latin-1 or cp1252 shows them
_MOJIBAKE = re.compile(
    rf"[à-ï][{_TRAIL}?]{{2}}|[ÂÃ][{_TRAIL}]|ðŸ"  # UTF-8 read as Latin-1 or cp1252
    r"|[¡-þ]{4}"  # GBK read as Latin-1
    r"|\ufffd|锟斤拷|鈥|\?{5}"
)
_HTML = re.compile(
    r"</?(?:p|br|div|span|a|b|i|u|em|strong|img|li|ul|ol|t[dhr]|table|h[1-6]|html|body|font|script)"
    r"(?:\s[^<>]{0,300})?/?>|</[a-z][\w-]{0,30}>|&(?:[a-z]{2,8}|#\d{2,7}|#x[0-9a-f]{2,6});",
    re.IGNORECASE,
)
_URL_ESCAPE = re.compile(r"(?:%[0-9A-Fa-f]{2}){2}|%[23][0-9A-F](?![0-9]{2}\b)|\w\+\w+\+\w")
_BACKSLASH_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|(?:\\x[0-9a-fA-F]{2}){2}")
# Not NFKC, which can make a text 18 times longer, and is quadratic in a run of accents.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_WIDE_MARK = re.compile("[＜＆％＼＋]")
_HAN_RUN = re.compile(r"[\u4e00-\u9fff]{3,6}")
_UTF8_OF_HAN = re.compile(rb"(?:[\xe4-\xe9][\x80-\xbf]{2}){2}")

DAMAGE = ("mojibake", "html", "url_escapes", "backslash_escapes")
SUSPICIOUS = 5


@cache
def suspicion_marks() -> Bytes1d:
    """For each character up to U+FFFF. A text whose sum is under SUSPICIOUS shows no damage.

    The core adds these up, which spares most texts the slow patterns. A new pattern needs a mark.
    """
    # In the GBK bytes of any run that spells Han in UTF-8, one character has these.
    misread = (bytes(pair) for pair in product(range(0xE4, 0xEA), range(0x80, 0xC0)))
    telling = "<&%\\＜＆％＼\ufffd锟鈥" + b"".join(misread).decode("gb18030")
    marks = np.zeros(0x10000, np.uint8)
    marks[[*range(0xA1, 0xFF), *map(ord, telling)]] = SUSPICIOUS
    marks[[ord("?"), ord("+"), ord("＋")]] = 1, 3, 3
    return marks


def damage_flags(text: str) -> int:
    """Bit `i` is set if the text shows DAMAGE[i]."""
    narrow = text.translate(_NARROW) if _WIDE_MARK.search(text) else text
    return (
        bool(_MOJIBAKE.search(text) or _is_utf8_read_as_gbk(text))
        | bool(_HTML.search(narrow)) << 1
        | bool(_URL_ESCAPE.search(narrow)) << 2
        | bool(_BACKSLASH_ESCAPE.search(narrow)) << 3
    )


def _is_utf8_read_as_gbk(text: str) -> bool:
    """That fault yields real Han characters, but their GBK bytes spell Han in UTF-8."""
    run = _HAN_RUN.search(text)
    return bool(run and _UTF8_OF_HAN.search(run[0].encode("gb18030")))
