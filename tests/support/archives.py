"""Module archives in memory. `files` maps a path to text or bytes, `links` a path to a target."""

import io
import tarfile
import zipfile


def _bytes(content):
    return content if isinstance(content, bytes) else content.encode()


def zip_of(files, links=None, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for members, mode in ((files, 0o100644), (links or {}, 0o120777)):
            for name, content in members.items():
                member = zipfile.ZipInfo(name)
                member.create_system, member.external_attr = 3, mode << 16
                archive.writestr(member, _bytes(content), method)
    return out.getvalue()


def tar_of(files, links=None, compression="gz"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(_bytes(content))
            archive.addfile(member, io.BytesIO(_bytes(content)))
        for name, target in (links or {}).items():
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return out.getvalue()
