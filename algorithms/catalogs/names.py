"""What a column may hold, told from its name. Its values have the last word: see `meanings`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from ..errors import DensiclustError
from . import vocabulary


def folded(text: str) -> str:
    """In lower case, with no accents and no full-width forms."""
    plain = unicodedata.normalize("NFKD", text.casefold().replace("\u0131", "i"))
    return plain if plain.isascii() else "".join(c for c in plain if not unicodedata.combining(c))


def _set(text: str) -> frozenset[str]:
    return frozenset(folded(text).split())


_MEANINGS = {meaning: tuple(map(_set, sets)) for meaning, sets in vocabulary.MEANINGS.items()}
_SCALES, _PREFERRED = _set(vocabulary.SCALES), _set(vocabulary.PREFERRED)
_NEUTRAL, _DERIVED = _set(vocabulary.NEUTRAL), _set(vocabulary.DERIVED)
_TYPES = _MEANINGS.pop("type")[1]
_NAMING = _TYPES.union(*(sets[0] for sets in _MEANINGS.values()))
_KNOWN = _TYPES.union(_NEUTRAL, _DERIVED, *(each for sets in _MEANINGS.values() for each in sets))
_UNITS = {"km": _set("km kilometres kilometers 千米 公里 км"), "ft": _set("ft feet")}
_UNITS["m"] = _set("m metres meters metros м")
_DATE_FORM = re.compile(r"y{2,4}.?mm.?dd|(dd.?mm|mm.?dd).?y{2,4}|h[hr].?m[min](.?s+)*(?![a-z])")


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[str, ...]:
    """The words of a name, with depthError and XCOLLAR taken apart."""
    text = folded(re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z])", " ", name[:100]))
    text = re.sub(r"dec(imal)?.?y(ea)?r", "decyear", _DATE_FORM.sub(" time ", text))
    text = re.sub(r"^(source|src)(?=.)", "event", re.sub(r"\brel(ative)?\W+to\b", " ", text))
    found = re.findall(r"[^\W\d_]+|\d+", text)
    return tuple(part for word in found for part in _parts(word) or [word])


@lru_cache(maxsize=2**16)
def _parts(word: str) -> tuple[str, ...]:
    """Known words that spell `word`; none if there are no such."""
    if word in _KNOWN:
        return (word,)
    for cut in range(len(word) - 1, 0, -1):
        if word[:cut] in _KNOWN and (rest := _parts(word[cut:])):
            parts = (word[:cut], *rest)
            short = [part for part in parts if len(part) < 3 and part.isascii()]
            if len(short) < len(parts) and set(short) <= {"x", "y", "id", "ev", "eq", "km"}:
                return parts
    return ()


@lru_cache(maxsize=2**16)
def _ranks(name: str) -> dict[str, tuple[int, ...]]:
    """For each meaning that the name allows, a rank that starts with its count of unknown words."""
    said = {word for word in words(name) if not word.isdigit()}
    order = (not said & _PREFERRED, "local" in said, len(words(name)), len(name))
    if said & _TYPES:
        rest = said - _TYPES - _NEUTRAL
        of_magnitude = rest <= _MEANINGS["magnitude"][0] | {"m"}
        # The values tell which a bare Type is.
        kinds = ["magnitude type"] * of_magnitude + ["event type"] * (not rest)
        return dict.fromkeys(kinds, (0, bool(not rest), *order))
    ranks: dict[str, tuple[int, ...]] = {}
    for meaning, (naming, weak, beside) in _MEANINGS.items():
        unknown = said - naming - weak - beside - _NEUTRAL
        if said & naming and not unknown & (_DERIVED | _NAMING):
            ranks[meaning] = (len(unknown), False, *order)
        elif said & weak and not unknown:
            ranks[meaning] = (0, True, *order)
    return ranks


def candidates(names: Sequence[str], meaning: str, loose: bool = False) -> list[str]:
    """The names that fit `meaning`, best first. With `loose`, also those with unknown words."""
    fitting = (name for name in names if meaning in _ranks(name))
    found = [name for name in fitting if loose or is_sure(name, meaning)]
    return sorted(found, key=lambda name: _ranks(name)[meaning])


def recognised(names: Sequence[str], meaning: str) -> str | None:
    return next(iter(candidates(names, meaning)), None)


def is_sure(name: str, meaning: str) -> bool:
    return meaning in _ranks(name) and not _ranks(name)[meaning][0]


def is_unknown(name: str) -> bool:
    """Whether a name says nothing of what its column holds."""
    return not _ranks(name) and not is_derived(name)


def is_derived(name: str) -> bool:
    """Whether a name speaks of an error, a source, an update or the like."""
    return bool(_DERIVED.intersection(words(name)))


def is_scale(name: str) -> bool:
    """Whether a magnitude's name gives its scale, as ML and Moment Magnitude do."""
    return bool(_SCALES.intersection(words(name)))


def is_catalog(names: Sequence[str]) -> bool:
    """Whether these names can be an earthquake catalog's.

    One name alone proves little: in a survey, Mag is magnetics and Depth is that of the sample.
    """
    deep = bool(candidates(names, "depth", loose=True))
    timed = bool(candidates(names, "time", loose=True) or candidates(names, "year"))
    for name in candidates(names, "magnitude", loose=True):
        plain = is_sure(name, "magnitude")
        if (deep and timed) or (plain and (timed or (deep and not _ranks(name)["magnitude"][1]))):
            return True
    return False


def unit_in(name: str) -> str | None:
    """The unit of length in a name such as `Depth (m)`."""
    said = set(words(name)[1:])
    return next((unit for unit, spellings in _UNITS.items() if said & spellings), None)


def matching(names: Sequence[str], wanted: str) -> str | None:
    """`wanted` as the layer spells it: exactly, or else in another letter case."""
    if wanted in names:
        return wanted
    key = wanted.strip().lstrip("#").casefold()
    return next((name for name in names if name.strip().lstrip("#").casefold() == key), None)


def named(names: Sequence[str], wanted: str, option: str) -> str:
    """As `matching`, for a field that the user gave as `option` and that must exist."""
    if (found := matching(names, str(wanted))) is None:
        raise DensiclustError(
            f"There is no field {wanted!r} for {option.upper()}; choose from {listed(names)}."
        )
    return found


def listed(names: Sequence[str], most: int = 30) -> str:
    shown = ", ".join(name[:40] for name in names[:most])
    return (shown + ", ..." if len(names) > most else shown) or "(none)"
