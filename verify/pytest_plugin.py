"""Collects each module-level claim as a test, so that `pytest my_claims.py` works."""

import sys
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hdverify")
    group.addoption("--hdverify-profile", default="quick", choices=["quick", "paper"])
    group.addoption("--hdverify-seed", default=0, type=int)
    group.addoption("--hdverify-device", default="cpu", choices=["auto", "cpu", "cuda"])
    group.addoption("--hdverify-controls", action="store_true", help="run planted errors too")


_SEEN = pytest.StashKey[dict[str, Any]]()
_RUNNER = pytest.StashKey[Any]()


def pytest_pycollect_makeitem(collector: pytest.Collector, obj: object) -> list[pytest.Item] | None:
    if "hdverify.claims.claim" not in sys.modules:  # then there are no claims, and no imports
        return None
    from hdverify.claims.claim import Claim
    from hdverify.claims.discovery import items_in
    from hdverify.claims.neighbours import admit

    claims = [item for item in items_in(obj) if isinstance(item, Claim)]
    seen, items = collector.stash.setdefault(_SEEN, {}), []
    if claims and not seen:
        try:
            admit(collector.path, [str(collector.path.parent)])
        except ValueError as clash:
            raise collector.CollectError(str(clash)) from None
    for claim in claims:
        if claim.id not in seen:
            items.append(ClaimItem.from_parent(collector, name=claim.id, claim=claim))
        if seen.setdefault(claim.id, claim) is not claim:
            raise collector.CollectError(f"two claims have the id {claim.id!r}")
    return [*items] if claims else None


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Any, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        from hdverify import Run, Runner, run_claim, run_controls
        from hdverify.claims.verdicts import Result
        from hdverify.cli.terminal import describe
        from hdverify.reporting.records import claim_record

        option, stash = self.config.option, self.config.stash
        runner = stash.setdefault(_RUNNER, Runner(device=option.hdverify_device))
        run = Run(seed=option.hdverify_seed, profile=option.hdverify_profile, runner=runner)
        outcome = run_claim(self.claim, run)
        planted = run_controls(self.claim, run, outcome) if option.hdverify_controls else []
        result = Result(self.claim, outcome, planted)
        self.user_properties.append(("verdict", str(outcome.verdict)))
        if not result.as_expected:
            record = claim_record(result, run, {self.claim.id: [str(self.path)]})
            pytest.fail(describe(record), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
