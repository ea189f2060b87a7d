"""Claims, the evidence that checks return, and the verdicts drawn from it."""
