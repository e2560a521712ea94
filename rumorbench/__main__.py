"""Runs the command line for `python -m rumorbench`."""

from rumorbench.cli import main

if __name__ == "__main__":
    main()
