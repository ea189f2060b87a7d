"""What the papers predict, computed from the generated formulas."""
