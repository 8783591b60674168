#!/usr/bin/env python3
"""An action: pretends to drive from the dock to a pose, for a machine with no Nav2."""

import math
import time

import node

SPEED = 1.0  # metres a second
PERIOD = 0.1  # seconds


def main() -> None:
    goal = node.read()["goal"]
    remaining = math.hypot(goal["x"], goal["y"])
    try:
        while remaining > 0:
            node.write(distance_remaining=round(remaining, 2))
            time.sleep(PERIOD)
            remaining = max(remaining - SPEED * PERIOD, 0)
    finally:
        print(f"braked with {remaining:.1f} m to go")
    node.write(distance_remaining=0)


if __name__ == "__main__":
    main()
