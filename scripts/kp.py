#!/usr/bin/env python3
"""Kim and Porter's technique as an external program. docs/guides/custom-technique.md describes the protocol."""

import json
import sys

ALPHA = 0.5


def main() -> None:
    priorities: list[float] = []
    tests: list[int] = []
    for line in sys.stdin:
        message = json.loads(line)
        if message["event"] == "suite":
            priorities = [1.0] * message["size"]
        elif message["event"] == "session":
            tests = message["tests"]
            # The sort is stable, so ties stay in suite order.
            order = sorted(tests, key=lambda test: -priorities[test])
            print(json.dumps(order), flush=True)
        elif message["event"] == "verdicts":
            ran = set(message["ran"])
            for test in tests:
                was_skipped = test not in ran
                priorities[test] = ALPHA * was_skipped + (1 - ALPHA) * priorities[test]


if __name__ == "__main__":
    main()
