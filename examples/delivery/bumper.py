#!/usr/bin/env python3
"""A condition: one process answers every tick. To press the bumper: touch bumped."""

from pathlib import Path

import node


def main() -> None:
    for _ in node.questions():
        node.write(success=not Path("bumped").exists())


if __name__ == "__main__":
    main()
