from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave is wrong. The message says what, and what would be right."""


class NoRoomError(InputError):
    """The flights, or the rig's own, do not fit this site."""


class RunError(RuntimeError):
    """The input is right, but the machine, a server or some clips failed. What was finished is kept."""


def choices(given: object, known: Iterable[str]) -> str:
    """The part of a message that offers the right names."""
    names = list(known)
    close = get_close_matches(str(given).lower(), {name.lower(): name for name in names}, 1)
    guess = [f"did you mean {name}? " for name in names if [name.lower()] == close]
    return f"{''.join(guess)}{'C' if guess else 'c'}hoose from {', '.join(names)}"
