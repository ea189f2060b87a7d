"""The sparse problems in a few dimensions, for more samples than memory holds."""
