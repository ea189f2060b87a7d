"""The hinge loss on an l1 ball, or on its intersection with the unit ball."""
