"""Memory that worker processes share, and that the system frees when the last of them ends.

It has no name in any folder, so a killed run leaves nothing, and it does not count against
/dev/shm.
"""

from __future__ import annotations

import io
import mmap
import os
import pickle  # nosec B403 - only between this process and the workers that it started
import sys
import tempfile
import uuid
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from ..table import Array

_ALIGNMENT = 64


class _Packer(pickle.Pickler):
    """Writes, in place of each array, where it is to lie in the buffer."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.arrays: dict[int, tuple[Array, int]] = {}
        self.size = _ALIGNMENT

    def persistent_id(self, item: Any) -> Any:
        if not isinstance(item, np.ndarray):
            return None
        if id(item) not in self.arrays:
            self.arrays[id(item)] = item, self.size
            self.size += -(-item.nbytes // _ALIGNMENT) * _ALIGNMENT
        return item.shape, item.dtype.str, self.arrays[id(item)][1]


class SharedMemory:
    """One buffer that grows as needed. Every step lays its arrays out from the start."""

    def __init__(self) -> None:
        self.descriptors: tuple[int, ...] = ()
        if hasattr(os, "memfd_create"):
            self.descriptors = (os.memfd_create("densiclust"),)
        elif sys.platform != "win32":
            with tempfile.TemporaryFile() as file:
                self.descriptors = (os.dup(file.fileno()),)
        self.address: tuple[Any, int] = (None, 0)
        self._buffer: mmap.mmap | None = None
        self._held: WeakValueDictionary[int, Array] = WeakValueDictionary()

    def pack(self, message: Any) -> tuple[bytes, dict[int, tuple[Array, Array]]]:
        """`message` without its arrays, and by id each array with the room made for it."""
        stream = io.BytesIO()
        packer = _Packer(stream)
        packer.dump(message)
        self._reserve(packer.size)
        return stream.getvalue(), {
            key: (array, np.ndarray(array.shape, array.dtype, self._buffer, offset))
            for key, (array, offset) in packer.arrays.items()
        }

    def stale(self, rooms: dict[int, tuple[Array, Array]], changing: list[Array]) -> list[Any]:
        """The arrays and rooms to copy: all but constant ones that the last step left in place."""
        before, self._held = self._held, WeakValueDictionary()
        for key in rooms.keys() - map(id, changing):
            self._held[rooms[key][1].ctypes.data] = rooms[key][0]
        return [(a, room) for a, room in rooms.values() if before.get(room.ctypes.data) is not a]

    def close(self) -> None:
        self._buffer = None
        for descriptor in self.descriptors:
            os.close(descriptor)
        self.descriptors = ()

    def _reserve(self, size: int) -> None:
        if size > self.address[1]:
            for descriptor in self.descriptors:
                os.ftruncate(descriptor, size)
            self.address = (*self.descriptors, f"densiclust-{uuid.uuid4().hex}")[0], size
            self._buffer = attach(self.address)
            self._held.clear()


def attach(address: tuple[Any, int]) -> mmap.mmap:
    handle, size = address
    if sys.platform == "win32":
        return mmap.mmap(-1, size, tagname=handle)
    return mmap.mmap(handle, size)


def unpack(packed: bytes, buffer: mmap.mmap) -> Any:
    """The message, with its arrays as views of the buffer."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: Any) -> Array:
            return np.ndarray(place[0], place[1], buffer, place[2])

    return Unpacker(io.BytesIO(packed)).load()
