"""`python -m chronicle_py` is the `chronicle` command."""

from chronicle_py.cli import main

if __name__ == "__main__":
    main()
