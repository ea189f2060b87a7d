"""Seeded Monte Carlo trials. Torch is imported only when one runs."""
