"""The `h1:` and `zh:` of a package, in constant memory, and the file that lists the `zh:`."""

import base64
import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pinman.trust.untrusted import Untrusted

UNPACKED_BYTES = 8 * 2**30
_CHUNK = 2**20
_DAMAGE = (EOFError, ValueError, OverflowError, RuntimeError, zlib.error, zipfile.BadZipFile)
_HEX = re.compile(r"[0-9a-fA-F]{64}")


def zip_hash(file: IO[bytes]) -> str:
    file.seek(0)
    return f"zh:{_digest(file)}"


def content_hash(file: IO[bytes]) -> str:
    """The `h1:` of a zip, as it would be once unpacked: directory entries do not count."""
    digests = {}
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if sum(member.file_size for member in members) > UNPACKED_BYTES:
                raise Untrusted(f"the package unpacks to more than {UNPACKED_BYTES >> 30} GiB")
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise zipfile.BadZipFile  # the engines read no other method
                with archive.open(member) as content:
                    digests[_unpacked_name(member)] = _digest(content)
    except _DAMAGE:
        raise Untrusted("the package is not a readable zip archive") from None
    return _h1(digests)


def directory_hash(top: Path) -> str:
    digests = {}
    for path in top.rglob("*"):
        if path.is_file():
            with path.open("rb") as content:
                digests[os.fsencode(path.relative_to(top).as_posix())] = _digest(content)
    return _h1(digests)


def read_checksums(document: bytes) -> dict[str, str]:
    """The `zh:` of each file that a SHA256SUMS names."""
    sums: dict[str, str] = {}
    for fields in map(str.split, document.decode(errors="replace").splitlines()):
        if len(fields) > 1 and _HEX.fullmatch(fields[0]):
            sums.setdefault(fields[1], f"zh:{fields[0].lower()}")
        elif fields:
            raise Untrusted("its list of checksums has a line that is not a checksum")
    return sums


def _unpacked_name(member: zipfile.ZipInfo) -> bytes:
    # Go takes a name's bytes as they are, and zipfile has decoded them.
    name = member.orig_filename.encode("utf-8" if member.flag_bits & 0x800 else "cp437")
    parts = [part for part in name.split(b"/") if part not in (b"", b".")]
    if b".." in parts or b"\n" in name:
        raise Untrusted("the package holds a file name that the engines refuse")
    return b"/".join(parts)


def _digest(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := stream.read(_CHUNK):
        digest.update(chunk)
    return digest.hexdigest()


def _h1(digests: Mapping[bytes, str]) -> str:
    listing = b"".join(b"%b  %b\n" % (digests[name].encode(), name) for name in sorted(digests))
    return "h1:" + base64.b64encode(hashlib.sha256(listing).digest()).decode()
