"""Notice a stored file that is missing, cut short or changed. A folder lists its files' hashes as `sha256sum` does."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import DamagedError

FILE = "SHA256SUMS"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record(folder: Path, names: Iterable[str]) -> None:
    """List these files, and no others."""
    lines = [f"{sha256(folder / name)}  {name}\n" for name in sorted(names)]
    (folder / FILE).write_text("".join(lines), encoding="utf-8")


def record_all(folder: Path) -> None:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != FILE)
    record(folder, [path.relative_to(folder).as_posix() for path in files])


def listed(folder: Path) -> dict[str, str]:
    """Each file's recorded hash."""
    listing = (folder / FILE).read_text(encoding="utf-8", errors="replace") if (folder / FILE).exists() else ""
    return {name: value for value, name in re.findall(r"([0-9a-f]{64})  (\w[\w./-]*)\n", listing)}


def verify(folder: Path, needed: Iterable[str] = (), remedy: str = "") -> None:
    """Check the listed files by their hashes. A `needed` file that is not listed must at least be readable."""
    hashes = listed(folder)
    for name in dict.fromkeys([*hashes, *needed]):
        path = folder / name
        if not path.is_file():
            raise DamagedError(f"{path} is missing.", remedy)
        if not (sha256(path) == hashes[name] if name in hashes else _is_readable(path)):
            raise DamagedError(f"{path} is damaged.", remedy)


def _is_readable(path: Path) -> bool:
    import numpy as np
    import pyarrow.parquet as pq
    import safetensors

    try:
        match path.suffix:
            case ".json":
                json.loads(path.read_bytes())
            case ".npy":
                np.load(path, mmap_mode="r")
            case ".npz":
                with np.load(path) as arrays:
                    dict(arrays)
            case ".parquet":
                with pq.ParquetFile(path) as file:
                    file.scan_contents()
            case ".safetensors":
                safetensors.safe_open(path, "numpy")
    except PermissionError:
        raise
    except Exception:  # each library has errors of its own
        return False
    return True
