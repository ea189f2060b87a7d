"""The least mean of a convex margin loss, with or without a ridge."""
