"""Write stored recordings back to files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from earmark.errors import InputError
from earmark.store.encoding import audio_suffix
from earmark.store.voices import StoredRecording


def export_recordings(recordings: Iterable[StoredRecording], folder: Path) -> list[Path]:
    """Owner-only files, as the store is. An identical file is left as it is, and a different one is never replaced."""
    paths = []
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for recording in recordings:
            encoded = recording.encoded()
            stem = re.sub(r"[^\w-]+", "_", PurePath(recording.file).stem)[:50] or "recording"
            paths.append(folder / f"{recording.id}-{stem}{audio_suffix(encoded)}")
            if not (paths[-1].is_file() and paths[-1].read_bytes() == encoded):
                with open(paths[-1], "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                    file.write(encoded)
    except OSError as error:
        raise InputError(f"cannot export to {error.filename or folder}: {error.strerror}") from None
    return paths
