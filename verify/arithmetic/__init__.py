"""The core that decides: formulas in fractions, balls and intervals."""
