"""Deng, Kammoun and Thrampoulidis. `ORDER` lists the modules as the paper makes their claims."""

SECTIONS = [
    "classification",
    "descent",
    "transition",
    "ml_limits",
    "svm_limits",
    "risk_curves",
    "optima",
    "more_data",
]

APPENDICES = [
    "comparison",
    "auxiliary",
    "separability",
    "signal_share",
    "max_margin",
    "likelihood",
    "envelopes",
    "technical_lemmas",
]

ORDER = [*SECTIONS, *APPENDICES]
