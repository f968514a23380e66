"""An upload's parts while they wait for a worker."""

import hashlib
import zlib

import msgspec
from cryptography.exceptions import InvalidTag

from ingest.encryption import decrypt, encrypt
from ingest.parsing.limits import UnreadableError

PARTS = ("log", "plan_json", "lock_file")


class Payload:
    """Takes the unpacked parts piece by piece, and keeps them compressed."""

    def __init__(self, key: bytes) -> None:
        self.size = 0
        self._compressors: dict[str, zlib._Compress] = {}
        self._compressed: dict[str, bytearray] = {}
        # Keyed: with the redacted log to hand, a plain hash would let a short password be guessed.
        self._hash = hashlib.blake2b(key=hashlib.sha256(key).digest())

    def add(self, name: str, chunk: bytes) -> None:
        if not self.has(name):
            self._compressors[name], self._compressed[name] = zlib.compressobj(zlib.Z_BEST_SPEED), bytearray()
            self._hash.update(name.encode())
        self.size += len(chunk)
        self._hash.update(chunk)
        self._compressed[name] += self._compressors[name].compress(chunk)

    def has(self, name: str) -> bool:
        return name in self._compressed

    def digest(self) -> str:
        return self._hash.hexdigest()

    def seal(self) -> bytes:
        parts = {name: data + self._compressors[name].flush() for name, data in self._compressed.items()}
        return encrypt(msgspec.msgpack.encode(parts))


def unseal(sealed: bytes | memoryview) -> dict[str, bytes]:
    try:
        parts = msgspec.msgpack.decode(decrypt(sealed), type=dict[str, bytes])
    except InvalidTag:
        raise UnreadableError(
            "The worker has another encryption key than the web process had. "
            "Give both the same data folder or DRIFTBOARD_ENCRYPTION_KEY, then run the upload again."
        ) from None
    return {name: zlib.decompress(data) for name, data in parts.items()}
