"""What every program here shares. Copy it beside your own, and import it first.

Importing it makes three things safe:

- print() goes to standard error, where it cannot be taken for a port.
- An uncaught exception exits with 2, an error. Python's own 1 would be Failure.
  One in another thread halts the program, which Python would let succeed.
- A halt raises SystemExit, so `finally` and `with` blocks run.
"""

import json
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from types import FrameType, TracebackType
from typing import Any


def read() -> dict[str, Any]:
    """Return the input ports of an action or a sensor."""
    return next(questions())


def questions() -> Iterator[dict[str, Any]]:
    """Yield the input ports of a condition, each time that it is asked."""
    for line in sys.stdin:
        yield json.loads(line)


def write(**ports: object) -> None:
    """Write output ports, `feedback` for people, or a condition's `success`."""
    print(json.dumps(ports, allow_nan=False), file=_ports, flush=True)


def _crash(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    traceback.print_exception(kind, error, trace)
    sys.exit(2)


def _crash_thread(crash: threading.ExceptHookArgs) -> None:
    if crash.exc_type is not SystemExit:
        traceback.print_exception(crash.exc_value)
        os.kill(os.getpid(), signal.SIGTERM)


def _halt(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)


# Moving the descriptor also catches what C libraries and child processes print.
_ports = os.fdopen(os.dup(sys.stdout.fileno()), "w")
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
sys.excepthook = _crash
threading.excepthook = _crash_thread
signal.signal(signal.SIGTERM, _halt)
