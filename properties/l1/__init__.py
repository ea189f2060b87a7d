"""Kolleck and Vybíral. `ORDER` lists the modules as the paper makes their claims."""

ORDER: list[str] = []
