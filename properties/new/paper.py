"""The source of the claims that neither paper makes."""

from functools import partial

import hdverify as hv

NEW = hv.Paper(
    key="new",
    title="Beyond the papers",
    authors="hdverify",
    summary="Nothing on this page is the work of either paper's authors, and none of it is an "
    "erratum. A claim marked proved was shown symbolically or in ball arithmetic on its stated "
    "domain. All others rest on simulation or search, and the prediction of the l1-SVM's error is "
    "a heuristic, not a theorem.",
)

extension = partial(hv.claim, paper=NEW, kind="extension")
