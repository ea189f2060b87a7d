"""What the solvers share: input checks, batches, linear algebra, certificates and results."""
