"""Which writing system each token is in."""

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.base.native import call, core
from textcnn.text.scanner import Scan

SCRIPTS = ("none", "han", "latin", "kana", "hangul", "cyrillic", "arabic", "thai", "other")
_BLOCK_STARTS = {
    0x0000: "latin",
    0x0250: "other",
    0x0400: "cyrillic",
    0x0530: "other",
    0x0600: "arabic",
    0x0780: "other",
    0x0E00: "thai",
    0x0E80: "other",
    0x1100: "hangul",  # decomposed, as the tokeniser leaves it
    0x1200: "other",
    0x3005: "han",
    0x3040: "kana",
    0x3100: "other",
    0x3400: "han",
    0xA000: "other",
    0xF900: "han",
    0xFB00: "other",
    0x20000: "han",
}
# For each code point up to the start of the last block, an index in SCRIPTS
SCRIPT_OF = np.repeat(
    np.array([SCRIPTS.index(name) for name in _BLOCK_STARTS.values()], np.uint8),
    [*np.diff(list(_BLOCK_STARTS)), 1],
)


def share_of_chinese(scan: Scan) -> float:
    """Of the texts, by their main script."""
    return float(np.mean(main_scripts(scan) == SCRIPTS.index("han"))) if len(scan.hashes) else 0.0


def main_scripts(scan: Scan) -> Ints1d:
    """For each text, the index in SCRIPTS of the script with most tokens; 0 if it has no letter."""
    main = np.empty(scan.texts, np.int32)
    call(core.tools_main_scripts, scan.pointers(), scan.texts, SCRIPT_OF, len(SCRIPT_OF), main)
    return main


def chosen_language(asked: str, texts: Scan) -> str:
    """`auto` is the language of the texts."""
    return asked if asked != "auto" else "zh" if share_of_chinese(texts) > 0.5 else "en"
