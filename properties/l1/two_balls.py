"""The program of Section IV, which adds a Euclidean constraint."""

from collections.abc import Iterator

import hdverify as hv
from hdverify.properties.l1.duality import CERTIFIED, SIZES, minimises_hinge, solved
from hdverify.properties.l1.paper import L1


@hv.claim(
    "l1/eq-iv.1",
    r"The library's $\ell_{1,2}$-SVM minimises $\sum_i [1 - y_i \langle x_i, w \rangle]_+$ subject "
    rf"to $\lVert w \rVert_1 \le R$ and $\lVert w \rVert_2 \le 1$. {CERTIFIED}",
    paper=L1,
    source="(IV.1)",
    cases=SIZES,
)
def l1l2_svm(run: hv.Run, d: int, m: int, r: float, R: float) -> Iterator[hv.Evidence]:
    yield from minimises_hinge(*solved(run, hv.solvers.l1l2_svm, d, m, r, R), l1=R, l2=1)
