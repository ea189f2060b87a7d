"""The prover on well-known inequalities, beside z3 alone. Exit with 1 if one is refuted."""

import statistics
import sys
import tomllib
from decimal import Decimal
from pathlib import Path

import hdverify as hv
from benchmarks.tables import figure, print_header, print_row, timed
from hdverify.prover.goals import Goal
from hdverify.prover.polynomials import polynomials
from hdverify.prover.posing import pose


def by_z3(statement: str, **domain) -> bool:
    """z3 knows no function but polynomials, so it is given the sign and the range of each call."""
    problem = pose(statement, **domain)
    goals = (Goal(claim.options[0], problem.ranges, problem.facts) for claim in problem.claims)
    return all(next(polynomials(goal), None) for goal in goals)


def main() -> int:
    text = Path(__file__).with_suffix(".toml").read_text()
    hv.decide("x^3 + y^3 >= x*y*(x + y)", where={"x": (0, 1), "y": (0, 1)})  # loads the libraries
    groups: dict[str, list[tuple[str, float, str, bool]]] = {}
    for table in tomllib.loads(text, parse_float=Decimal)["claim"]:
        id = table.pop("id")
        seconds, outcome = timed(lambda id=id, table=table: hv.run_claim(hv.formula(id, **table)))
        row = id, seconds, str(outcome.verdict), by_z3(**table)
        groups.setdefault(id.partition("/")[0], []).append(row)

    columns = "Set", "Claims", "Proved", "In under 1 s", "Median s", "Slowest s", "By z3 alone"
    print_header("Well-known inequalities", *columns)
    for name, rows in groups.items():
        times = [seconds for _, seconds, verdict, _ in rows if verdict == "proved"]
        quick, peer = sum(seconds < 1 for seconds in times), sum(row[3] for row in rows)
        spread = map(figure, (statistics.median(times), max(times)))
        print_row(name, len(rows), len(times), quick, *spread, peer)
    missed = [row for rows in groups.values() for row in rows if row[2] != "proved"]
    print("", *(f"{id}: {verdict}, in {s:.1f} s" for id, s, verdict, _ in missed), sep="\n")
    return any(verdict in ("refuted", "vacuous", "error") for _, _, verdict, _ in missed)


if __name__ == "__main__":
    sys.exit(main())
