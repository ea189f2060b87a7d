"""Faults planted in the library, which the property suite alone must notice."""
