"""Writing files so that a failure never leaves half of one, and reading JSON within limits."""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]
MAX_JSON_BYTES = 2**31


def write_atomically(file: PathLike, content: str | bytes | Iterable[str]) -> None:
    """Replace `file` by `content`, whole or in pieces, in one step, or raise and leave it as it was."""
    pieces = [content] if isinstance(content, str | bytes) else content
    data, path = (piece.encode() if isinstance(piece, str) else piece for piece in pieces), Path(file)
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(b"".join(data))
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from None


def _replace(target: Path, data: Iterable[bytes]) -> None:
    draft = target.with_name(f".lassoref-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.writelines(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()


def read_json(file: PathLike, limit: int = MAX_JSON_BYTES) -> Any:
    """The JSON value in `file`. Raises ValueError if it is not JSON or has more than `limit` bytes."""
    with open(file, "rb") as stream:
        size = os.fstat(stream.fileno()).st_size
        content = b"" if size > limit else stream.read(size or limit + 1)  # a pipe has no size
    if max(size, len(content)) > limit:
        raise ValueError(f"{file} is larger than the limit of {limit:,} bytes")
    return parse_json(content, str(file))


def parse_json(content: str | bytes, source: str) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError(
            f"{source} nests lists or objects too deeply, for a recursion limit of {sys.getrecursionlimit()}"
        ) from None
    except ValueError as error:
        raise ValueError(f"{source} is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two equal keys counts, so a file could show one and prove the other."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r:.80} appears twice")
        result[key] = value
    return result
