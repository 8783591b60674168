#!/usr/bin/env python3
"""An action: looks a place up on the map, and fails if it is not there."""

import sys

import node

# Metres and radians, in Nav2's map frame.
PLACES = {
    "dock": {"x": 0.0, "y": 0.0, "yaw": 0.0},
    "lab": {"x": 4.0, "y": 3.0, "yaw": 1.57},
    "pharmacy": {"x": -2.0, "y": 1.5, "yaw": 3.14},
    "ward": {"x": 6.0, "y": -2.5, "yaw": 0.0},
}


def main() -> int:
    place = node.read()["place"]
    if place not in PLACES:
        node.write(feedback=f"{place} is not on the map")
        return 1
    node.write(pose=PLACES[place])
    return 0


if __name__ == "__main__":
    sys.exit(main())
