"""The least mean of a convex loss plus a penalty, or the least penalty under a constraint."""
