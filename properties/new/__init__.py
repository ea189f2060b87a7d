"""Claims that neither paper makes. `ORDER` lists the modules as the report shows them."""

PROOFS = ["certified", "enclosures"]

GENERAL_PROBLEM = [
    "closed_forms",
    "losses_and_links",
    "regression",
    "covariances",
    "intercepts",
    "l1_penalties",
    "likelihood_ratio",
]

SPARSE_RECOVERY = ["sparse_error", "sample_sizes", "inside_hypotheses", "open_questions"]

ORDER = [*PROOFS, *GENERAL_PROBLEM, *SPARSE_RECOVERY, "optimality", "constraints"]
