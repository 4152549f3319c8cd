"""No output overwrites what users cannot make again."""

import os
from collections.abc import Iterable
from pathlib import Path

from earmark.audio.finding import is_audio
from earmark.errors import InputError
from earmark.plumbing.atomic import refuse_database


def check_output(target: str | os.PathLike[str], inputs: Iterable[object], *, over_audio: bool = False) -> None:
    """Refuse a target that cannot be written, a database, a recording, or an input under any name.

    Inputs other than paths pass. One that does not exist yet still keeps its name.
    """
    path = Path(target)
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    for source in (Path(each) for each in inputs if isinstance(each, str | os.PathLike)):
        if path.samefile(source) if path.exists() and source.exists() else path.resolve() == source.resolve():
            raise InputError(f"{path} is one of the inputs; name another output")
    refuse_database(path)
    if not over_audio and path.is_file() and is_audio(path):
        raise InputError(f"{path} holds audio, which would be lost; name another output")
