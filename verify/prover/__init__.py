"""Strategies that decide one statement."""
