"""The paper's definitions, typed afresh. They use nothing of the library, which is held to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

# The trapezoid rule for a standard normal. For the smooth integrands below it is good to 1e-12.
NODES = np.linspace(-10, 10, 401)
MASSES = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def f(t: Any) -> Any:
    return 1 / (1 + np.exp(-t))


def psi(t: Any) -> Any:
    return np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi)


def Q(t: Any) -> Any:
    return scipy.special.erfc(t / np.sqrt(2)) / 2


def shortfall(mean: Any, sd: float) -> Any:
    """E (mean + sd H)_-^2."""
    return (mean**2 + sd**2) * Q(mean / sd) - mean * sd * psi(mean / sd)


def prox(x: Any, lam: float) -> Any:
    """Of the logistic loss: the v with v - lam f(-v) = x. From 0, Newton's method is monotone."""
    return scipy.optimize.newton(
        lambda v: v - lam * f(-v) - x, 0 * x, lambda v: 1 + lam * f(v) * f(-v), tol=1e-12
    )


def strength(r: float, kappa: Any, zeta: float | None = None, gamma: float | None = None) -> Any:
    """s(kappa), by (21) if there is a zeta and by (22) if there is a gamma."""
    return np.sqrt(r**2 * (kappa / zeta if zeta else 1 - (1 + kappa) ** -gamma if gamma else 1))


@dataclass(frozen=True)
class Setting:
    """A data model and a feature rule, at one kappa."""

    model: str
    r: float
    kappa: float
    zeta: float | None = None
    gamma: float | None = None

    @property
    def s(self) -> float:
        return float(strength(self.r, self.kappa, self.zeta, self.gamma))

    def chance_of_plus(self, G: Any) -> Any:
        """P(Y = 1 | G) of (13)."""
        sigma = np.sqrt(max(self.r**2 - self.s**2, 0))
        return f(np.add.outer(self.s * G, sigma * NODES)) @ MASSES

    @cached_property
    def V(self) -> tuple[Any, Any]:
        """The values of V, (14), and their masses. G Y = v if (G, Y) is (v, 1) or (-v, -1)."""
        if self.model == "gm":
            return NODES + self.s, MASSES
        return NODES, MASSES * (self.chance_of_plus(NODES) + 1 - self.chance_of_plus(-NODES))

    def risk(self, mu: Any, alpha: Any) -> Any:
        """P(mu V + alpha H < 0)."""
        v, masses = self.V
        return Q(np.multiply.outer(mu / alpha, v)) @ masses

    def best_risk(self) -> float:
        """P(y != sign(<x, eta_0>)), where <x, eta_0> is r G, or r (y r + G) in the mixture."""
        if self.model == "gm":
            return float(Q(self.r))
        half, _ = scipy.integrate.quad(lambda G: f(-self.r * G) * psi(G), 0, 10, epsabs=1e-13)
        return float(2 * half)

    def objective(self, t: float) -> float:
        """E (H + t V)_-^2, whose least value is g of (15)."""
        v, masses = self.V
        return float(masses @ shortfall(t * v, 1))

    def eta(self, q: float, rho: float) -> float:
        """(19)."""
        v, masses = self.V
        mean = masses @ shortfall(rho * v - 1 / q, np.sqrt(1 - rho**2))
        return float(mean - (1 - rho**2) * self.kappa)


def least(function: Any, low: float, high: float) -> tuple[float, float]:
    """The minimiser of a function with one minimum, to about 1e-7, and the value there."""
    found = scipy.optimize.minimize_scalar(function, bounds=(low, high), options={"xatol": 1e-10})
    return found.x, found.fun


def svm(Z: Any) -> Any:
    """(9), for the rows y_i w_i. Lawson and Hanson's reduction to non-negative least squares."""
    A, b = np.vstack([Z.T, np.ones(len(Z))]), np.eye(Z.shape[1] + 1)[-1]
    residual = A @ scipy.optimize.nnls(A, b)[0] - b
    return -residual[:-1] / residual[-1]


def ml(Z: Any) -> Any:
    """(10), for the rows y_i w_i: the zero of the gradient."""
    return scipy.optimize.root(lambda beta: f(-Z @ beta) @ Z, np.zeros(Z.shape[1]), tol=1e-12).x
