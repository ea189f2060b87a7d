"""A user's own fixed-point equations: read, evaluated in batches, and solved along a grid."""
