"""The `simdiv` command."""
