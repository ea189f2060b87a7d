"""Stored results, local workers and clusters: what the command line adds to a plain `Runner`."""
