"""Kolleck and Vybíral. `ORDER` lists the modules as the paper makes their claims."""

ORDER = [
    "programs",
    "excess_loss",
    "deviation",
    "expected_loss",
    "error_bounds",
    "remarks",
    "slack",
    "signs",
    "maxima",
    "symmetrisation",
    "concentration",
    "projections",
    "two_balls",
    "experiments",
]
