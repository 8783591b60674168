#!/usr/bin/env python3
"""A sensor: writes the blackboard at its own pace. It loses a percent a minute."""

import time

import node


def main() -> None:
    began = time.monotonic()
    while True:
        minutes = int(time.monotonic() - began) // 60
        node.write(percent=max(90 - minutes, 1))
        time.sleep(0.5)


if __name__ == "__main__":
    main()
