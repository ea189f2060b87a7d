"""Equations among the hypotheses, whole statements, and claims that use a lemma."""

from random import Random

from benchmarks.known_truth.statements import Case, Statement, amount, bound, decimal, module

_LINE = ("-inf", "inf")


def _claim(id: str, statement: str, where: dict, **fields) -> str:
    ranges = {name: tuple(map(str, ends)) for name, ends in where.items()}
    more = "".join(f", {key}={value!r}" for key, value in fields.items() if value)
    return f"hv.formula({id!r}, {statement!r}, where={ranges}{more})"


def _case(true: bool, statement: str, where: dict, **fields) -> Case:
    return Case(module(f"claim = {_claim('generated', statement, where, **fields)}"), true, 0.0)


def _near(rng: Random, sharp: str) -> tuple[str, int]:
    """A number beside a positive one or equal to it, and the side that it lies on."""
    side = rng.choice([-1, 0, 1])
    return (f"({sharp})*(1 + {side}*{amount(rng)})" if side else f"({sharp})"), side


def equations(rng: Random, form: str) -> Statement:
    a, b = decimal(rng, 0.5, 3), decimal(rng, 1.1, 4)
    left, side, sharp, where, equation = rng.choice([
        ("y", "<", f"sqrt({a} + {b})", {"x": (0, b), "y": _LINE}, f"y^2 == {a} + x"),
        ("-y", "<", f"sqrt({a} + {b})", {"x": (0, b), "y": _LINE}, f"y^2 == {a} + x"),
        ("y", ">", f"{a}/({a} + 1)", {"x": (a, a + b), "y": _LINE}, "(x + 1)*y == x"),
        ("y", "<", f"log({b})/{a}", {"x": (1, b), "y": _LINE}, f"exp({a}*y) == x"),
        ("y", "<", f"{b}", {"x": (0, a), "y": (0, b)}, "x*y == x"),
        ("-y", "<", f"({a}*{b})^(1/3)", {"x": (-b, 1), "y": _LINE}, f"y^3 == {a}*x"),
        ("y", "<", f"{a} + {b}", {"x": (0, b), "y": _LINE}, f"abs(y - {a}) == x"),
        ("y", "<", f"(sqrt(1 + 4*{b}) + 1)/2", {"x": (0, b), "y": _LINE}, "y^2 == y + x"),
    ])  # fmt: skip
    return bound(rng, left, side, sharp, where=where, assume=(equation,))


def shapes(rng: Random, form: str) -> Case:
    """Each function has its shape exactly while c is at most a threshold, or below it."""
    a, b = decimal(rng, 0.5, 3), decimal(rng, -2, 2)
    u = f"(x - {b})"
    kind, f, sharp, closed = rng.choice([
        ("increasing", f"{a}*x - c*sin({u})", a, True),
        ("increasing", f"{u}^3 + ({a} - c)*x", a, True),
        ("increasing", f"{a}*x + c*abs({u})", a, False),
        ("increasing", f"{a}*x - c*tanh({u})", a, True),
        ("increasing", f"{a}*x + c*Q({u})", f"{a}*sqrt(2*pi)", True),
        ("increasing", f"{a}*x - c*max(min({u}, 1), 0)", a, False),
        ("convex", f"{a}*x^2/2 + c*cos({u})", a, True),
        ("convex", f"x^2 + {a}*abs({u}) - 2*c*pos({u})", a, True),
        ("convex", f"{a}*x^2 - c*pos({u})^2", a, True),
        ("convex", f"{a}*x^2 - c*softplus({u})", 8 * a, True),
    ])  # fmt: skip
    c, side = _near(rng, sharp)
    if rng.random() < 0.5:
        kind, f = {"increasing": "decreasing", "convex": "concave"}[kind], f"-({f})"
    where = {"x": rng.choice([_LINE, (b - 3, b + 5)])}
    return _case(side < closed, f"{kind}({f}, x)", where, let={"c": c})


def roots(rng: Random, form: str) -> Case:
    """Each function has one root exactly while c is at most a threshold, or below it."""
    a, b = decimal(rng, 0.5, 3), decimal(rng, -2, 2)
    u = f"(x - {b})"
    f, ends, closed = rng.choice([
        (f"{a}*{u} - c*tanh({u})", _LINE, True),
        (f"{u}^3 + ({a} - c)*{u}", _LINE, True),
        (f"{a}*tanh({u}) - c*{u}", (b, "inf"), False),
        (f"{a}*exp(-{u}) - c", (b, "inf"), False),
        (f"{a}*sigmoid({u}) - c", _LINE, False),
        (f"x^2 - p*({a} - c)", (0, "inf"), False),
        ("x - p*c", (0, f"p*{a}"), False),
    ])  # fmt: skip
    c, side = _near(rng, a)
    where = {"p": (1, 1 + a)} if "p*" in f else {}
    return _case(side < closed, f"unique_root({f}, x, {ends[0]}, {ends[1]})", where, let={"c": c})


def lemmas(rng: Random, form: str) -> Case:
    """Each lemma is strict for x > 0, and fails for x < 0. Its instance may reach past 0."""
    left, right = rng.choice([
        ("Q(@)", "exp(-(@)^2/2)/2"),
        ("1 + sin(@)/2", "1 + (@)/2"),
        ("2 + tanh(@)", "2 + (@)"),
    ])  # fmt: skip
    lemma = f"{left} <= {right}".replace("@", "x")
    reach = rng.choice(["0", "0", f"-{amount(rng)}"])
    x = rng.choice(["a*b", "a/b", "a*sqrt(b)", "a*(1 + b)/4"])
    outer, rises = rng.choice([
        ("b*(@) + a", True), ("log(@)", True), ("sqrt(@)*b", True), ("(@)^b", True),
        ("b/(@)", False), ("Q(@)", False), ("(1 - 2*b)*(@)", False), ("((@) - 9)^2", False),
    ])  # fmt: skip
    right_way = rng.random() < 0.75
    sides = (outer.replace("@", side.replace("@", x)) for side in (left, right))
    statement = (" <= " if rises == right_way else " >= ").join(sides)
    theorem = _claim("generated", statement, {"a": (reach, 2), "b": (1, 1.5)}, uses=["lemma"])
    source = f"lemma = {_claim('lemma', lemma, {'x': (0, 'inf')})}\nclaim = {theorem}"
    return Case(module(source), right_way and reach == "0", 0.0)


def lemmas_by_cases(rng: Random, form: str) -> Case:
    """One lemma for each sign. The bound is true just if k is at least 1, its slack at -inf."""
    k, side = _near(rng, "1")
    x = rng.choice(["a*b", "a + b", "a*b^2 - 1"])
    right = _claim("right", "Q(x) <= exp(-x^2/2)/2", {"x": (0, "inf")})
    left = _claim("left", "Q(x) <= 1", {"x": ("-inf", 0)})
    statement, where = f"Q({x}) <= exp(-({x})^2/2)/2 + {k}", {"a": _LINE, "b": (1, 2)}
    theorem = _claim("generated", statement, where, uses=["right", "left"])
    return Case(module(f"right = {right}\nleft = {left}\nclaim = {theorem}"), side >= 0, 0.0)
