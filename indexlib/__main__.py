import sys

from indexlib.cli import main

if __name__ == "__main__":
    sys.exit(main())
