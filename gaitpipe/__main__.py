"""`python -m gaitpipe` is the `gaitpipe` command."""

from .cli import main

if __name__ == "__main__":
    main()
