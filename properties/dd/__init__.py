"""Deng, Kammoun and Thrampoulidis. `ORDER` lists the modules as the paper makes their claims."""

SECTIONS = ["classification", "descent", "closed_forms", "limits", "regime", "risk_curves"]

APPENDICES = ["comparison", "separability", "max_margin", "likelihood", "technical_lemmas"]

ORDER = [*SECTIONS, *APPENDICES]
