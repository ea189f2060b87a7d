"""Whether the data are separable, and the separator of largest margin."""
