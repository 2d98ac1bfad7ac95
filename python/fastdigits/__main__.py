"""Makes ``python -m fastdigits`` the same as ``fastdigits``."""

from fastdigits.cli import main

if __name__ == "__main__":
    main(prog_name="fastdigits")
