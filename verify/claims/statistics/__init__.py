"""Estimates from trials, the tests on them, and when a test is repeated."""
