"""The certified enclosures against a solution in 50 digits, which shares no code with them."""

import mpmath

import hdverify as hv
from hdverify.properties.new.agreement import Findings
from hdverify.properties.new.paper import extension


@extension(
    "new/enclosures-hold",
    r"For a Gaussian mixture with $s^2 = r^2 \kappa / 3$, the certified enclosures of $q^\star$ "
    r"and $\rho^\star$ hold the solution of "
    r"$(1 + u^2) \Phi(u) + u \varphi(u) = (1 - \rho^2) \kappa$ and "
    r"$s (u \Phi(u) + \varphi(u)) = \rho \kappa$, where $u = 1/q - \rho s$.",
    source="On Deng et al., (19) and (20)",
    cases=[{"r": r, "kappa": kappa} for r in (1, 2) for kappa in (0.75, 2)],
    controls=[hv.Control("a signal too strong by 1e-14 of itself", factor=1 + 1e-14)],
    note=r"These are $\eta = 0$ and $\partial \eta / \partial \rho = 0$, solved in 50 digits. The "
    "ends of an enclosure are neighbouring floats, so this also tests how they are rounded.",
)
def enclosures_hold(run: hv.Run, r: float, kappa: float, factor: float = 1) -> Findings:
    certified = hv.certify_svm(hv.GaussianMixture(r, features=hv.Linear(zeta=3)), kappa)
    mp = mpmath.mp.clone()
    mp.dps = 50
    s = mp.mpf(factor) * r * mp.sqrt(mp.mpf(kappa) / 3)

    def equations(q: mpmath.mpf, rho: mpmath.mpf) -> list[mpmath.mpf]:
        u = 1 / q - rho * s
        Phi, phi = mp.ncdf(u), mp.npdf(u)
        return [
            (1 + u**2) * Phi + u * phi - (1 - rho**2) * kappa,
            s * (u * Phi + phi) - rho * kappa,
        ]

    solution = mp.findroot(equations, (certified.q[0], certified.rho[0]))
    for name, x, (low, high) in zip(("q", r"\rho"), solution, certified, strict=True):
        label = rf"Room between ${name}^\star$ and the nearer end of its enclosure"
        yield hv.at_least(float(min(x - low, high - x)), 0, label, error=1e-40)
