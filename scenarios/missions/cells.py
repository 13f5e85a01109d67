"""Numbers and times, as spreadsheets write them."""

import math
import re
from datetime import UTC, datetime

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def number(text: str) -> float:
    try:
        value = float(text.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text[:40]!r} is not a number" if text else "is empty")
    return value


def moment_s(text: str) -> float:
    """A reading of a clock, or a date and time as in ISO 8601."""
    if clock := _CLOCK.fullmatch(text.strip()):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + number(clock[3])
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a time such as 12:30:05.2 or 2024-05-31T12:30:05") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def check_decimal_marks(cells: list[tuple[str, str]]) -> None:
    """A comma is a decimal mark, unless it may set off thousands. Each cell comes with its place."""
    commas = [(place, text) for place, text in cells if "," in text and ":" not in text]
    if not commas:
        return
    if point := next((text for _, text in cells if "." in text and ":" not in text), None):
        raise ValueError(
            f"{commas[0][0]}: {commas[0][1]!r} has a comma, and {point!r} a point; "
            "use one decimal mark, and none between thousands"
        )
    if all(_MAYBE_THOUSANDS.fullmatch(text) for _, text in commas):
        raise ValueError(f"{commas[0][0]}: {commas[0][1]!r} may be thousands or decimals; write it without a comma")
