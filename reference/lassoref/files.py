"""Writing files so that a failure never leaves half of one."""

import os
import secrets
import shutil
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_atomically(file: PathLike, content: str | bytes) -> None:
    """Replace `file` by `content` in one step, or raise and leave it as it was."""
    given = Path(file)
    data = content.encode() if isinstance(content, str) else content
    if given.exists() and not given.is_file():  # a device or a pipe must not be replaced
        given.write_bytes(data)
        return
    target = given.resolve()
    draft = target.with_name(f".lassoref-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None
    finally:
        if draft.exists():
            draft.unlink()
