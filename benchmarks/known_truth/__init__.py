"""Claims whose truth is known by construction, and a count of the verdicts that they get."""
