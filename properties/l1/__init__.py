"""Kolleck and Vybíral. `ORDER` lists the modules as the paper makes their claims."""

ORDER = [
    "programs",
    "excess_loss",
    "deviation",
    "error_bounds",
    "remarks",
    "three_cases",
    "signs",
    "maxima",
    "symmetrisation",
    "concentration",
    "projections",
    "expected_loss",
    "two_balls",
    "l2_excess_loss",
    "l2_constraint",
    "slack",
    "experiments",
]
