"""From the symbolic definitions to formulas, step by step."""
