"""The OpenPGP signature on a release's checksums."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from pysequoia import Cert, Sig, verify
from pysequoia.packet import Packet, PacketPile, SignatureType, Tag

from pinman.model.answers import Trust
from pinman.trust.rsa import rsa_signed
from pinman.trust.untrusted import Untrusted

_REVOCATIONS = (SignatureType.KeyRevocation, SignatureType.SubkeyRevocation)


def check_signature(document: bytes, signature: bytes, keys: Iterable[str]) -> tuple[Trust, str]:
    """How good the signature is, and the id of the key that made it."""
    try:
        certificates = [each for key in keys for each in Cert.split_bytes(key.encode())]
        packets = [p for p in PacketPile.from_bytes(signature) if p.tag == Tag.Signature]
        for certificate in certificates:
            for packet in packets:
                if _signed(document, packet, certificate):
                    return _trust(certificate), certificate.fingerprint[-16:].upper()
    except RuntimeError:
        raise Untrusted("its signature or its signing key is not valid OpenPGP") from None
    raise Untrusted("the signature on its checksums is wrong, or from a key that is not listed")


def _signed(document: bytes, signature: Packet, certificate: Cert) -> bool:
    if certificate.is_revoked:
        return False
    try:
        verify(document, lambda _: [certificate], signature=Sig.from_bytes(bytes(signature)))
    except RuntimeError:
        # Sequoia wants the key as it stood on the day of signing, and the engines do not. A key
        # that has since been renewed, as publishers must, would fail on all its older releases.
        if signature.signature_expiration_time:
            return False
        return any(rsa_signed(document, signature.body, k.body) for k in _signers(certificate))
    return True


def _signers(certificate: Cert) -> Iterator[Packet]:
    """The keys that may sign and have not been revoked."""
    keys: list[tuple[Packet, list[Packet]]] = []
    for packet in PacketPile.from_bytes(bytes(certificate)):
        if packet.tag in (Tag.PublicKey, Tag.PublicSubkey):
            keys.append((packet, []))
        elif packet.tag == Tag.Signature:
            keys[-1][1].append(packet)
    for key, signatures in keys:
        may_sign = any(each.key_flags and each.key_flags.signing for each in signatures)
        if may_sign and not any(each.signature_type in _REVOCATIONS for each in signatures):
            yield key


def _trust(certificate: Cert) -> Trust:
    try:
        end = certificate.expiration
    except RuntimeError:  # Sequoia will not read a key that certifies itself with SHA-1
        end = None
    return Trust.EXPIRED if end and end < datetime.now(UTC) else Trust.SIGNED
