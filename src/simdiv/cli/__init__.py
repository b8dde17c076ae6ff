"""The `simdiv` command. Modules here import their work inside `run`, so that `--help` is instant."""
