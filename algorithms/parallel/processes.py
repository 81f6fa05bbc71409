"""Runs tiles on worker processes, with their arrays in shared memory.

Workers start from a few lines given on the command line. So, unlike those of `multiprocessing`,
they never run the caller's script again, and no setting of the host process changes.
"""

from __future__ import annotations

import contextlib
import json
import pickle  # nosec B403 - only between this process and the workers that it started
import queue
import subprocess  # nosec B404 - starts this same Python, with fixed arguments and no shell
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import DensiclustError
from ..feedback import Feedback
from ..spatial.runner import Tile
from ..table import Array
from .interpreter import candidates, identity
from .memory import SharedMemory
from .threads import Threads

_ANSWER_SECONDS = 60
_START = """
import importlib, importlib.util, json, sys
name, init, sys.path[:] = json.loads(sys.argv[1])
spec = importlib.util.spec_from_file_location(name, init)
sys.modules[name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[name])
importlib.import_module(name + ".algorithms.parallel.worker").serve()
"""
_BROKEN = (OSError, EOFError, ValueError, pickle.UnpicklingError)


class _Worker:
    def __init__(self, python: Path, descriptors: tuple[int, ...]) -> None:
        package = __name__.rsplit(".", 3)[0]
        setting = [package, sys.modules[package].__file__, [str(entry) for entry in sys.path]]
        self.process: Any = subprocess.Popen(  # nosec B603
            [str(python), "-c", _START, json.dumps(setting)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def answers(self) -> bool:
        """Whether it started, with the same Python, numpy and numba as this process."""
        deadline = threading.Timer(_ANSWER_SECONDS, self.process.kill)
        deadline.start()
        try:
            return bool(self._reply() == identity())
        except _BROKEN:
            return False
        finally:
            deadline.cancel()

    def ask(self, request: Any) -> Any:
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            reply = self._reply()
        except _BROKEN:
            raise DensiclustError(
                "A worker process ended unexpectedly, perhaps for lack of memory; run again with "
                "fewer workers, or with execution set to threads."
            ) from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()

    def _reply(self) -> Any:
        return pickle.load(self.process.stdout)  # nosec B301 - from our own worker


class Processes(Threads):
    """Each thread of the pool hands its tile to an idle worker and waits for the reply."""

    def __init__(self, workers: int | None, feedback: Feedback) -> None:
        super().__init__(workers, feedback)
        self.python: Path | None = None
        self._untried = candidates(sys.executable, sys.prefix, sys.base_prefix)
        self._memory = SharedMemory()
        self._workers: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._start_next()

    def __str__(self) -> str:
        if not self._ready():
            return super().__str__()
        return f"{self.workers} worker process{'es' * (self.workers > 1)}"

    def run(self, kernel: Any, tiles: Sequence[Tile], *args: Any, light: bool = False) -> list[Any]:
        if light or not self._ready():
            return super().run(kernel, tiles, *args)
        # An empty tile compiles the kernel here, once, and the workers load it from the cache.
        self.call(kernel, 0, 0, *args)
        packed, rooms = self._memory.pack(args)
        changing = [array for array in args if isinstance(array, np.ndarray)]
        for array, room in self._memory.stale(rooms, changing):
            self._copy(array, room)
        request = (kernel.__module__, kernel.__name__, self._memory.address, packed)
        results = super().run(self._delegate, tiles, request)
        for array in changing:
            if array.flags.writeable:
                self._copy(rooms[id(array)][1], array)
        return results

    def close(self) -> None:
        self._stop()
        super().close()
        self._memory.close()

    def _copy(self, source: Array, target: Array) -> None:
        if source.flags.c_contiguous and target.flags.c_contiguous:
            source, target = source.reshape(-1), target.reshape(-1)
        self.by_rows(lambda rows, out: np.copyto(out, rows), target, source)

    def _delegate(self, first: int, end: int, request: tuple[Any, ...]) -> Any:
        worker = self._idle.get()
        try:
            return worker.ask((*request, (first, end)))
        finally:
            self._idle.put(worker)

    def _start_next(self) -> None:
        """Start the workers on the next interpreter that can be started at all."""
        self._stop()
        while self._untried and not self._workers:
            self._trying = self._untried.pop(0)
            try:
                for _ in range(self.workers):
                    self._workers.append(_Worker(self._trying, self._memory.descriptors))
            except OSError:
                self._stop()
        if not self._workers:
            self.feedback.warn("No Python interpreter answered as a worker, so threads are used.")

    def _ready(self) -> bool:
        while self._workers and self.python is None:
            if all(self.call(worker.answers) for worker in self._workers):
                self.python = self._trying
                for worker in self._workers:
                    self._idle.put(worker)
            else:
                self._start_next()
        return self.python is not None

    def _stop(self) -> None:
        while self._workers:
            self._workers.pop().stop()


def probe() -> str:
    """The interpreter on which a worker process has just started and answered."""
    with contextlib.closing(Processes(1, Feedback())) as processes:
        if not processes._ready():
            raise DensiclustError(
                f"No Python interpreter under {sys.base_prefix} answered as a worker process; "
                "runs use threads instead, with the same results."
            )
        return str(processes.python)
