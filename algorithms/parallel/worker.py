"""The life of a worker process: run the tiles that arrive on standard input until it closes."""

from __future__ import annotations

import os
import pickle  # nosec B403 - only between a worker and the process that started it
import queue
import threading
from functools import lru_cache
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np

from ..spatial.components import linked_sets
from .interpreter import identity
from .memory import attach, unpack


def serve() -> None:
    # Keep the replies clear of anything that a library prints.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, loading numpy's or scipy's libraries hangs while a thread reads standard input.
    # Any request may load one, so the pipe moves to a descriptor that they know nothing of.
    requests = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    # The first kernel makes numba load its compiler; do that before there is work to wait for.
    linked_sets(2, np.array([0], np.int64), np.array([1], np.int64))
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    mapped = lru_cache(maxsize=1)(attach)
    reply: Any = identity()
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        module, name, address, packed, tile = inbox.get()
        try:
            reply = getattr(import_module(module), name)(*tile, *unpack(packed, mapped(address)))
        except Exception as error:
            reply = error


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    """Pass requests on. The pipe closes when the parent ends in any way, and so does this."""
    try:
        while True:
            inbox.put(pickle.load(requests))  # nosec B301 - from the parent
    finally:
        os._exit(0)
