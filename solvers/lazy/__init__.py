"""Gaussian matrices that are drawn only as far as their products need, and fits to them."""
