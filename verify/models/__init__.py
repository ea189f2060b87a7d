"""The symbolic definitions that everything else is derived from."""
