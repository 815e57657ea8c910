"""Ed25519 signatures on packets. The key comes from the service's secret, so a backup restores it."""

import hmac
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import StringConstraints

from cldd_core.spec import Spec

Hex = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{64}){1,2}$")]


class PublicKey(Spec):
    algorithm: Literal["ed25519"] = "ed25519"
    public_key: Hex


class Signature(PublicKey):
    value: Hex
    """Over the text of the packet's digest, `sha256:` included."""

    def covers(self, digest: str) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(self.public_key))
            key.verify(bytes.fromhex(self.value), digest.encode())
        except InvalidSignature:
            return False
        return True


def public_key(secret: bytes) -> PublicKey:
    return PublicKey(public_key=_private_key(secret).public_key().public_bytes_raw().hex())


def sign(secret: bytes, digest: str) -> Signature:
    return Signature(**dict(public_key(secret)), value=_private_key(secret).sign(digest.encode()).hex())


def _private_key(secret: bytes) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(hmac.digest(secret, b"signing release packets", "sha256"))
