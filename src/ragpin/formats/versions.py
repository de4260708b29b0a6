"""The version that each stored format carries."""

from ragpin.errors import UserError


def check_version(version: object, newest: int, name: object) -> int:
    """Return the version of a stored file or row. Every earlier one is read, and no later one."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise UserError(
            f"{name} has format version {version}, and this ragpin reads up to {newest}. "
            "Upgrade ragpin, or restore the file from Git."
        )
    return int(str(version))
