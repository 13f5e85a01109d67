"""Files and folders that take their names only when they are whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from scenarios.errors import InputError

DRAFT, _LOCK = ".simgen-partial", ".simgen-lock"


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Makes a folder and its parents, and takes them away again if nothing comes of them."""
    new = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    if not (existing := new[-1].parent if new else folder).is_dir():
        raise InputError(f"{existing} is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A draft to write, which then replaces the file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file's name")
    draft = path.with_name(f"{DRAFT}-{os.getpid()}")
    with _made(path.parent):
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A hidden folder to fill, inside one that is new or empty, and which may be a mount point."""
    draft = folder / DRAFT
    with _made(folder), ExitStack() as cleanup:
        _check_empty(folder)
        try:
            cleanup.enter_context(FileLock(folder / _LOCK, timeout=0))
        except Timeout:
            raise InputError(f"another export is being written to {folder}") from None
        cleanup.callback((folder / _LOCK).unlink, missing_ok=True)
        _check_empty(folder)  # again: another export may have come first
        shutil.rmtree(draft, ignore_errors=True)  # of an export that was killed
        cleanup.callback(shutil.rmtree, draft, ignore_errors=True)
        draft.mkdir()
        yield draft
        for entry in sorted(draft.iterdir(), key=Path.is_file):  # the files that index the folders come last
            entry.rename(folder / entry.name)


def _check_empty(folder: Path) -> None:
    if names := set(os.listdir(folder)) - {DRAFT, _LOCK}:
        raise InputError(f"{folder} holds other files ({min(names)}); give a new or an empty folder")
