"""Write stored recordings back to files."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from earmark.errors import InputError
from earmark.plumbing.atomic import replacing
from earmark.plumbing.sqlite_files import is_database
from earmark.store.encoding import audio_suffix
from earmark.store.voices import StoredRecording


def export_recordings(recordings: Iterable[StoredRecording], folder: Path) -> list[Path]:
    """Owner-only files, as the store is. Only the same file, or a cut-off copy of it, is ever replaced."""
    paths = []
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for recording in recordings:
            encoded = recording.encoded()
            stem = re.sub(r"[^\w-]+", "_", PurePath(recording.file).stem)[:50] or "recording"
            paths.append(folder / f"{recording.id}-{stem}{audio_suffix(encoded)}")
            if paths[-1].exists() and (is_database(paths[-1]) or not encoded.startswith(paths[-1].read_bytes())):
                raise InputError(f"cannot export to {paths[-1]}: another file of that name exists")
            with replacing(paths[-1], mode=0o600) as file:
                file.write(encoded)
    except OSError as error:
        raise InputError(f"cannot export to {error.filename or folder}: {error.strerror}") from None
    return paths
