"""Names sealed for key holders. One name always seals to one label, so producers need not agree on any."""

import base64

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bloomtally.encoding.keys import keyed_hash

_PAD_TO = 64  # A label shows a name's length only to within this many bytes.
_NONCE = 12


class Sealer:
    def __init__(self, key: bytes) -> None:
        self._cipher = AESGCM(keyed_hash(key, b"cipher"))
        self._nonce_key = keyed_hash(key, b"nonce")

    def seal(self, name: str) -> str:
        padded = name.encode() + b"\x80"
        padded += bytes(-len(padded) % _PAD_TO)
        nonce = keyed_hash(self._nonce_key, padded, _NONCE)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, padded, None)).decode()

    def open(self, label: str) -> str:
        """A faulty producer can announce any label, and one that does not open must not block the others."""
        try:
            sealed = base64.b64decode(label)
            return self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None).rstrip(b"\0")[:-1].decode()
        except InvalidTag, ValueError:
            return f"(unreadable {keyed_hash(b'', label.encode(), 6).hex()})"
