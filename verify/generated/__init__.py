"""Numeric code written by `hdverify derive`. Do not edit."""
