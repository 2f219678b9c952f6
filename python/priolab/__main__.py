"""The `priolab` command."""

import signal
import sys

from . import _core


def main() -> int:
    # The Rust command line handles SIGINT itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return 0 if _core.main(["priolab", *sys.argv[1:]]) else 1


if __name__ == "__main__":
    sys.exit(main())
