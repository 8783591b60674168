#!/usr/bin/env python3
"""An action: moves the tray to a height, and stops the motor whatever happens."""

import sys
import time

import node

TOP = 0.5  # metres


class Motor:
    """Stands for your driver. This one takes a fifth of a second to get anywhere."""

    def __init__(self) -> None:
        self.height = 0.0

    def move(self, to: float) -> None:
        time.sleep(0.2)
        self.height = to

    def stop(self) -> None:
        print(f"motor off at {self.height} m")


def main() -> int:
    to = node.read()["to"]
    if not 0 <= to <= TOP:
        node.write(feedback=f"{to} m is out of reach")
        return 1
    motor = Motor()
    try:
        motor.move(to)
    finally:
        motor.stop()
    node.write(height=motor.height)
    return 0


if __name__ == "__main__":
    sys.exit(main())
