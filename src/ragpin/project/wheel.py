"""A wheel of the running ragpin, for a CI that cannot reach the place it was installed from."""

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from ragpin.text.digest import digest

_PACKAGE = Path(__file__).parents[1]
_WHEEL = "Wheel-Version: 1.0\nGenerator: ragpin\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


class Wheel(NamedTuple):
    name: str
    content: bytes
    source_hash: str
    """The same for the same code, however it was installed."""


def build_wheel() -> Wheel:
    installed = metadata.distribution("ragpin")
    stem = f"ragpin-{installed.version}"
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    source = {name: digest(data) for name, data in files.items() if "/template/" not in name}
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{stem}.dist-info/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{stem}.dist-info/WHEEL"] = _WHEEL.encode()
    record = f"{stem}.dist-info/RECORD"
    listed = "".join(f"{name},{_checksum(data)},{len(data)}\n" for name, data in files.items())
    files[record] = f"{listed}{record},,\n".encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return Wheel(f"{stem}-py3-none-any.whl", content.getvalue(), digest(source))


def _checksum(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
