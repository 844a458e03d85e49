import sys

from kinemix.app.cli import main

if __name__ == "__main__":
    sys.exit(main())
