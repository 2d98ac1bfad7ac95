"""Makes ``python -m fastdigits`` the same as ``fastdigits``."""

from fastdigits.cli import main

main(prog_name="fastdigits")
