"""Enclosures of the theory's numbers, proved in ball arithmetic from the symbolic definitions.

The floating-point theory only suggests where to look. A fault in it can cause only a refusal.
"""
