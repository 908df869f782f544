"""The OpenPGP signature on a release's checksums."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from pysequoia import Cert, Sig, verify
from pysequoia.packet import Packet, PacketPile, SignatureType, Tag

from pinman.model.answers import Trust
from pinman.trust.rsa import rsa_signed
from pinman.trust.untrusted import Untrusted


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
        # The engines accept a key that was renewed after it signed, and SHA-1. Sequoia does not.
        if signature.signature_type != SignatureType.Binary or signature.signature_expiration_time:
            return False
        return any(rsa_signed(document, signature.body, k.body) for k in _signers(certificate))
    return True


def _signers(certificate: Cert) -> Iterator[Packet]:
    """The keys that may sign and have not been revoked.

    Sequoia hands back unbound subkeys and bad signatures too, and anyone can append those to a
    publisher's key. So a subkey counts only by what the primary key is seen to have signed.
    """
    primary, *packets = PacketPile.from_bytes(bytes(certificate))
    signatures = [each for each in packets if each.tag == Tag.Signature]
    on_subkeys = (SignatureType.SubkeyBinding, SignatureType.SubkeyRevocation)
    if any(_may_sign(each) for each in signatures if each.signature_type not in on_subkeys):
        yield primary
    for subkey in (each for each in packets if each.tag == Tag.PublicSubkey):
        pair = b"".join(b"\x99" + len(k.body).to_bytes(2) + k.body for k in (primary, subkey))
        own = [
            each
            for each in signatures
            if each.signature_type in on_subkeys and rsa_signed(pair, each.body, primary.body)
        ]
        revoked = any(each.signature_type == SignatureType.SubkeyRevocation for each in own)
        if not revoked and any(map(_may_sign, own)):
            yield subkey


def _may_sign(signature: Packet) -> bool:
    return bool(signature.key_flags and signature.key_flags.signing)


def _trust(certificate: Cert) -> Trust:
    try:
        end = certificate.expiration
    except RuntimeError:  # Sequoia will not read a key that certifies itself with SHA-1
        end = None
    return Trust.EXPIRED if end and end < datetime.now(UTC) else Trust.SIGNED
