"""The formula language: its grammar, its functions, and the terms that it is read into."""
