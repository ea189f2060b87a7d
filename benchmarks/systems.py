"""`hv.System` along a grid, against scipy's `root` on hand-written equations at the same accuracy.

The peer starts each point from the line through the two before. It has the fewest Gauss-Hermite
nodes, or the loosest `quad`, that agree with hdverify to 1e-8, and seeks no second root.
"""

from collections.abc import Callable
from functools import cache, partial
from math import exp, inf, pi, sqrt

import numpy as np
from scipy import integrate, optimize, special

import hdverify as hv
from benchmarks.tables import figure, print_header, print_row, timed

POSITIVE = [0, inf]
SYSTEMS = {
    "Sur and Candès": hv.System(
        [
            "kappa^2*sigma^2 == E[2*sigmoid(Q1)*(lam*sigmoid(p))^2]",
            "0 == E[sigmoid(Q1)*Q1*lam*sigmoid(p)]",
            "1 - kappa == E[2*sigmoid(Q1)/(1 + lam*sigmoid(p)*sigmoid(-p))]",
        ],
        unknowns=["alpha", "sigma", "lam"],
        normal=["G", "H"],
        where={"sigma": POSITIVE, "lam": POSITIVE},
        let={"Q1": "sqrt(5)*G", "p": "prox(softplus(t), t, sqrt(kappa)*sigma*H - alpha*Q1, lam)"},
    ),
    "El Karoui et al.": hv.System(
        ["E[(x - p)^2] == kappa*r^2", "E[x*(x - p)] == kappa*(1 + r^2)"],
        unknowns=["r", "lam"],
        normal=["G"],
        where={"r": POSITIVE, "lam": POSITIVE},
        let={"x": "sqrt(1 + r^2)*G", "p": "prox(sqrt(1 + t^2), t, x, lam)"},
    ),
    "The lasso": hv.System(
        [
            "tau^2 == 0.04 + kappa*E[(p - X)^2]",
            "0.3 == theta*(1 - kappa*P[abs(X + tau*G) > theta])",
        ],
        unknowns=["tau", "theta"],
        normal=["G"],
        random={"X": "bernoulli(0.1)"},
        where={"tau": POSITIVE, "theta": POSITIVE},
        let={"p": "prox(abs(t), t, X + tau*G, theta)"},
    ),
}
GRIDS = {"Sur and Candès": (0.02, 0.25), "El Karoui et al.": (0.05, 0.8), "The lasso": (0.2, 3)}


@cache
def _hermite(count: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = special.roots_hermitenorm(count)
    keep = weights > 1e-16
    return nodes[keep], weights[keep] / weights.sum()


def _prox(x: np.ndarray, lam: float, slopes: Callable) -> tuple[np.ndarray, ...]:
    """From the loss's inflection at 0, Newton's method is monotone."""
    t = np.zeros_like(x)
    for _ in range(100):
        first, second = slopes(t)
        step = (t + lam * first - x) / (1 + lam * second)
        t -= step
        if np.abs(step).max() < 1e-6:
            break
    return slopes(t)


def _logistic(t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (s := special.expit(t)), s * (1 - s)


def _pseudo_huber(t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return t * (s := 1 / np.sqrt(1 + t * t)), s * s * s


def sur_candes(x: np.ndarray, kappa: float, effort: int) -> list[float]:
    (alpha, sigma, lam), (z, w) = x, _hermite(effort)
    q = sqrt(5) * z
    first, second = _prox(sqrt(kappa) * sigma * z - alpha * q[:, None], lam, _logistic)
    outer = 2 * w * special.expit(q)
    return [
        outer @ first**2 @ w * (lam / (kappa * sigma)) ** 2 - 1,
        (outer * q) @ first @ w,
        outer @ (1 / (1 + lam * second)) @ w - 1 + kappa,
    ]


def el_karoui(x: np.ndarray, kappa: float, effort: int) -> list[float]:
    (r, lam), (z, w) = x, _hermite(effort)
    sd = sqrt(1 + r * r)
    pull = lam * _prox(sd * z, lam, _pseudo_huber)[0]
    return [w @ pull**2 / (kappa * r * r) - 1, w @ (z * pull) / (kappa * sd) - 1]


def lasso(x: np.ndarray, kappa: float, effort: int) -> list[float]:
    (tau, theta), risk, active = map(float, x), 0.0, 0.0
    for signal, share in ((0, 0.9), (1, 0.1)):

        def error(z: float, signal: float = signal) -> float:
            y = signal + tau * z
            return (y - max(-theta, min(y, theta)) - signal) ** 2 * exp(-z * z / 2)

        low, high = (-theta - signal) / tau, (theta - signal) / tau
        area = integrate.quad(error, -9, 9, points=[low, high], epsabs=0, epsrel=0.1 / effort**4)
        risk += share * area[0] / sqrt(2 * pi)
        active += share * (special.ndtr(low) + special.ndtr(-high))
    return [(0.04 + kappa * risk) / tau**2 - 1, theta * (1 - kappa * active) - 0.3]


PEERS = {
    "Sur and Candès": (sur_candes, {"alpha": 1, "sigma": 3, "lam": 0.2}),
    "El Karoui et al.": (el_karoui, {"r": 0.3, "lam": 0.1}),
    "The lasso": (lasso, {"tau": 0.3, "theta": 0.4}),
}


def by_hand(name: str, kappas: np.ndarray, effort: int) -> np.ndarray:
    (equations, start), roots = PEERS[name], []
    for kappa in kappas:
        guess = 2 * roots[-1] - roots[-2] if roots[1:] else [*roots, [*start.values()]][0]
        roots.append(optimize.root(equations, guess, (float(kappa), effort), tol=1e-8).x)
    return np.array(roots)


def run() -> bool:
    print_header("Systems", "System, at 100 kappas", "hdverify", "scipy", "Ratio")
    ratios = []
    for name, system in SYSTEMS.items():
        kappas = np.linspace(*GRIDS[name], 100)
        ours, found = timed(partial(system.solve, PEERS[name][1], kappa=kappas), repeats=3)
        roots = np.transpose([*found.values()])
        for effort in (round(10 * 1.25**k) for k in range(30)):
            if np.allclose(by_hand(name, kappas[::3], effort), roots[::3], rtol=1e-8, atol=0):
                break
        else:
            raise ArithmeticError(f"{name}: the peer and hdverify do not agree")
        theirs, _ = timed(partial(by_hand, name, kappas, effort), repeats=3)
        ratios.append(theirs / ours)
        print_row(name, f"{ours:.3f} s", f"{theirs:.3f} s", figure(ratios[-1]))
    return min(ratios) >= 2
