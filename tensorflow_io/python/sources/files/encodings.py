"""Asks charset-normalizer for the encoding of text that is not UTF-8."""

from __future__ import annotations

from collections.abc import Sequence

WESTERN = "cp1252"
UTF_16 = ("utf_16_le", "utf_16_be")
#: What Windows and spreadsheets write around the world. Rarer ones would win by chance.
CODE_PAGES = (
    *(WESTERN, "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp874", "koi8_r"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp949"),
)

# A table is full of symbols, which the library's usual limit takes for a sign of a wrong encoding.
_ANY_CHAOS = 100.0
_CLEAR_LEAD = 0.6
_ENOUGH_CHARACTERS = 10


def likeliest(sample: bytes, candidates: Sequence[str]) -> str | None:
    """The candidate that fits the sample best, or None if none can decode it."""
    import charset_normalizer

    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=list(candidates), threshold=_ANY_CHAOS, preemptive_behaviour=False
    )
    if (best := matches.best()) is None:
        return None
    # A few accents or symbols fit a dozen code pages, so the commonest one wins unless another is
    # clearly ahead on a fair sample.
    western = next((x for x in matches if WESTERN in x.could_be_from_charset), None)
    few = sum(byte > 0x7F for byte in set(sample)) < _ENOUGH_CHARACTERS
    if western is not None and (few or western.chaos - best.chaos < _CLEAR_LEAD):
        return WESTERN
    return best.encoding
