"""The proof of Theorem II.3, by its three cases."""

from typing import Any

from hdverify.properties.l1.notation import (
    ADMISSIBLE,
    COSINE,
    EXCESS,
    INTEGRAL,
    LOSS,
    RANGES,
    UP,
    formula,
    on_the_loss,
)  # fmt: skip

THIRD_CASE: dict[str, Any] = {
    "where": {"c": UP, "c_perp": UP, "r": UP},
    "assume": ["r > 0", "c*r > 1"],
}

slope = formula(
    "l1/step-ii.3-slope",
    "g(z) >= 0; diff(g(z), z) == -integral(t*exp(-t^2/2), t, 0, 1/z) < 0",
    where={"z": UP},
    assume=["z > 0"],
    let=INTEGRAL,
    source="Proof of Theorem II.3, case 2",
    kind="step",
)

constant = formula(
    "l1/constant-0.57",
    "sqrt(pi/2)*g(z) >= 0.57",
    where={"z": [0, 1]},
    assume=["z > 0"],
    let=INTEGRAL,
    control="sqrt(pi/2)*g(z) >= 0.58",
    source="Proof of Theorem II.3, case 2",
    kind="step",
)

first_two_cases = on_the_loss(
    "l1/step-ii.3-cases",
    f"{EXCESS} > eps",
    words=r"An excess loss of at most $\varepsilon$ forces $c > 1/r$:",
    where=RANGES,
    assume=[*ADMISSIBLE, "c*r <= 1"],
    uses=["l1/step-ii.2-case-1", "l1/step-ii.2-case-2", "l1/eq-iii.15", constant],
    control="L(1/r, 0) - L(1, 0) > 3*eps",
    source="Proof of Theorem II.3, cases 1 and 2",
    kind="step",
    note=r"This includes $c_\perp = 0$, which the paper treats apart. Where the paper concludes "
    "that $c > 1/r$ almost surely, read: on the event (II.11). The planted error asks for "
    r"$3\varepsilon$ at the tightest point, where the excess loss can be near $2\varepsilon$.",
)

third_case = on_the_loss(
    "l1/eq-ii.12",
    f"pi*({EXCESS}) >= c_perp/c*exp(-1/2) - sqrt(2*pi)/r",
    uses=["l1/step-ii.2-case-2", "l1/eq-iii.15", slope],
    control=f"pi*({EXCESS}) >= c_perp/c*exp(-1/2)",
    source="(II.12)",
    kind="step",
    **THIRD_CASE,
)

direction_error = formula(
    "l1/eq-ii.13",
    "c_perp/c >= sqrt(2 - 2*rho)/(2*rho)",
    words=r"For $v = \hat{a}/\lVert \hat{a} \rVert_2$, write $\rho = \langle a, v \rangle$, so "
    r"that $\lVert a - v \rVert_2 = \sqrt{2 - 2\rho}$. Then",
    where={"c": UP, "c_perp": UP},
    assume=["c > 0"],
    let=COSINE,
    control="c_perp/c >= sqrt(2 - 2*rho)/rho",
    source="(II.13)",
    kind="step",
)

last_step = on_the_loss(
    "l1/step-ii.3-last",
    f"pi*({EXCESS}) >= sqrt(2 - 2*rho)/(2*rho)*exp(-1/2) - sqrt(2*pi)/r",
    words="(II.12) and (II.13) together:",
    let=LOSS | COSINE,
    uses=[third_case],
    control=f"pi*({EXCESS}) >= sqrt(2 - 2*rho)/(2*rho)*exp(-1/2)",
    source="Proof of Theorem II.3, case 3",
    kind="step",
    **THIRD_CASE,
)
