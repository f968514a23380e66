#!/usr/bin/env python3
"""Django's commands in a checkout; `driftboard manage` is the same anywhere."""

import sys

from dashboard.cli import main

if __name__ == "__main__":
    main(["manage", *sys.argv[1:]])
