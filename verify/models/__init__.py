"""The definitions that everything else is derived from."""
