"""One formula in LaTeX: what it is read as, and what is refused."""

import math
import random

import pytest
from flint import fmpq

from hdverify.language.latex.documents import display_of
from hdverify.language.latex.plain import Names
from hdverify.language.latex.translation import translate
from hdverify.language.ranges import Range
from hdverify.language.typesetting import typeset

REAL = "a b c x y p sigma mu lambda epsilon x_1 beta_hat x_star sigma_max SNR"
NAMES = Names(
    dict.fromkeys(REAL.split(), Range(None, None)) | {"n": Range(fmpq(1), None, whole=True)},
    random={"X": "normal(mu, sigma)", "G": ""},
    let={"z": "x/sigma"},
    functions={"h": ""},
)


def rows(table):
    return [[cell.strip() for cell in line.split(" ¦ ")] for line in table.strip().splitlines()]


def reading(latex):
    return str(translate(display_of(latex), NAMES))


EXPRESSIONS = r"""
2\pi\sigma^2 xy ¦ 2*pi*sigma^2*x*y
\frac12 x + \tfrac{a}{b+c} - \dfrac\pi2 + {a \over b}c ¦ 1/2*x + a/(b + c) - pi/2 + a/b*c
\frac{a}{bc} + \nicefrac{a}{\frac{b}{c}} + a/b \cdot c ¦ a/(b*c) + a/(b/c) + a/b*c
\sqrt[3]{x} + \sqrt2 x + \sqrt{x}^3 ¦ x^(1/3) + sqrt(2)*x + sqrt(x)^3
\binom{n}{2} 2^n (n-1)! + {n \choose 2} ¦ binomial(n, 2)*2^n*factorial(n - 1) + binomial(n, 2)
\bigl( a+b \bigr)^2 \left[ x \right]_+ \lfloor x \rfloor ¦ (a + b)^2*pos(x)*floor(x)
|x| - 2|y| - ||a|-|b|| + |x||y| ¦ abs(x) - 2*abs(y) - abs(abs(a) - abs(b)) + abs(x)*abs(y)
|1+2|x|| + \left|a\right| b \lvert c\rvert ¦ abs(1 + 2*abs(x)) + abs(a)*b*abs(c)
e^{-x^2/2} \mathrm{e}^x {\rm e}^{y} e \exp\{-x\} ¦ exp(-x^2/2)*exp(x)*exp(y)*exp(1)*exp(-x)
\ln x^2 + \log_2 n + \log\log n + \sin^2 x ¦ log(x^2) + log(n)/log(2) + log(log(n)) + sin(x)^2
\sin 2\pi x \cos x + \log n/n + \log 1/p ¦ sin(2*pi*x)*cos(x) + log(n)/n + log(1/p)
\Phi^{-1}(p) - Q^{-1}(p) + \Phi(x)^2 ¦ Phiinv(p) - (-Phiinv(p)) + Phi(x)^2
\operatorname{erf}(x) \Gamma(x) \operatorname{sgn}(x) ¦ erf(x)*gamma(x)*sign(x)
\mathbb{E}[X \mid X > a] + \mathbb{E} X^2 + \mathbb E|X|^p ¦ E[X | X > a] + E[X^2] + E[abs(X)^p]
\Pr[|X| > a | X > b] + P(X>0, G<1) ¦ P[abs(X) > a | X > b] + P[X > 0 and G < 1]
\mathbb{E}(1-aG)_+^2 - \mathbb{E}X \mathbb{E} G ¦ E[pos(1 - a*G)^2] - E[X]*E[G]
\mathbb{E}[X \mathbf{1}\{X > a + b\}] ¦ E[X*cases(X > a + b, 1, 0)]
\mathbb{1}_{\{x \le 1\}} y ¦ cases(x <= 1, 1, 0)*y
\int_0^\infty t e^{-t}\,\mathrm{d}t + x ¦ integral(t*exp(-t), t, 0, inf) + x
\int_1^x \frac{dt}{1+t} ¦ integral(1/(1 + t), t, 1, x)
\int_0^1\int_0^s s - t\,dt\,ds ¦ integral(integral(s - t, t, 0, s), s, 0, 1)
\sum_{k=1}^n k / \sum_{0 \le k < n} k^2 ¦ sum(k, k, 1, n)/sum(k^2, k, 0, n - 1)
\sum_{k > 0} (k + 1) + b ¦ sum(k + 1, k, 0 + 1, inf) + b
\lim_{t\to 0} \frac{\sin t}{t} - 1 ¦ limit(sin(t)/t, t, 0) - 1
\lim_{t \to 1^-} \log(1 - t) ¦ limit(log(1 - (1 - 1/t)), t, inf)
\min_{t \ge 0} t^2 + (x-t)^2 ¦ minimum(t^2 + (x - t)^2, t, 0, inf)
\inf_{t>0} \{ a/t + t \} ¦ minimum(a/t + t, t, 0, inf)
\inf_{t>0} \lceil t \rceil ¦ minimum(ceil(exp(t)), t, -inf, inf)
\sup_{t \in [0,1]} t(1-t) - \max_t -t^2 ¦ maximum(t*(1 - t), t, 0, 1) - maximum(-t^2, t, -inf, inf)
\max\{a,b\}^2 + (a \wedge b) ¦ max(a, b)^2 + min(a, b)
\operatorname{prox}_{\lambda|\cdot|}(x) ¦ prox(lambda*abs(dot), dot, x, 1)
\mathrm{prox}_{h}(x;\lambda) ¦ prox(h(dot), dot, x, lambda)
\frac{d}{dx} x e^x + \frac{\partial^2}{\partial x^2}\Phi(x) ¦ diff(x*exp(x), x) + diff(Phi(x), x, 2)
\frac{\mathrm{d}Q(x)}{\mathrm{d}x} + h''(y) ¦ diff(Q(x), x) + diff(h(y), y, 2)
(x)_+ + x^+ + (x)_-^2 ¦ pos(x) + pos(x) + neg(x)^2
x^2_1 \widehat{\beta} x^* \varepsilon \sigma_{\max} ¦ x_1^2*beta_hat*x_star*epsilon*sigma_max
a(b+c) + a(-1)^n + z(1+z) + h(2x)^2 + SNR ¦ a*(b + c) + a*(-1)^n + z*(1 + z) + h(2*x)^2 + SNR
10\,000 + 1{,}000.5 - x^{23} ¦ 10000 + 1000.5 - x^23
\biggl{|}a\biggr{|} b |c| + {\rm{SNR}} ¦ abs(a)*b*abs(c) + SNR
h^{\prime\prime}(x) ¦ diff(h(x), x, 2)
x 1_{\{x > 0\}} + (|a| \cdot |b|) ¦ x*cases(x > 0, 1, 0) + abs(a)*abs(b)
\begin{cases} a, & |x| > 1 \\ b & \text{otherwise.} \end{cases} ¦ cases(abs(x) > 1, a, b)
\begin{cases} -a & \text{if $x \in [0,1)$}, y>0;\\ \end{cases} ¦ cases(0 <= x < 1 and y > 0, -a)
\log \mathbb{E} a e^{X} + 1/\sum_{k=1}^n 2k ¦ log(E[a*exp(X)]) + 1/sum(2*k, k, 1, n)
\mathbf{1}_{(0, a]}(x) y ¦ cases(0 < x <= a, 1, 0)*y
2{a+b}^2 + \underbrace{a+b}_{I} c ¦ 2*a + b^2 + a + b*c
"""


@pytest.mark.parametrize(("latex", "plain"), rows(EXPRESSIONS))
def test_an_expression(latex, plain):
    assert reading(f"{latex} = 0") == f"{plain} == 0"


DISPLAYS = r"""
$$a \overset{(a)}{\le} b \leqslant c. \label{x} \tag{1}$$ ¦ a <= b <= c
Q(x) \le 1 \quad \text{for all } x > 0. ¦ Q(x) <= 1, if x > 0
Q(x) \le 1, \qquad x \ge 0 ¦ Q(x) <= 1, if x >= 0
Q(x) \le 1 \qquad (xy \ge 0) ¦ Q(x) <= 1, if x*y >= 0
Q(x) \le y \quad \forall x, y \in (0, 1] ¦ Q(x) <= y, if 0 < x <= 1 and 0 < y <= 1
Q(x) \le y \quad \text{if $x > 0$ and $y<1$.} ¦ Q(x) <= y, if x > 0 and y < 1
\forall x > 0: \quad Q(x) \le 1 ¦ Q(x) <= 1, if x > 0
Q(x) \le n \quad \text{for all } n \in \mathbb{N}, x \in \mathbb{R} ¦ Q(x) <= n
Q(x) \le 1 \quad\text{and}\quad Q(y) \le 1 ¦ Q(x) <= 1; Q(y) <= 1
Q(z) \le 1, \quad \text{where } z = x/y ¦ Q(z) <= 1; z == x/y
a &= b \\ &\le c && \text{(by Jensen)} \nonumber \\[2pt] &\quad - y \\ &< 1 ¦ a == b <= c - y < 1
a &= b, \\ -c &= x \displaybreak[0] \\ y &= 2x ¦ a == b; -c == x; y == 2*x
Q(x) \le 1, \qquad -1 \le x \le 1 ¦ Q(x) <= 1, if -1 <= x <= 1
Q(x) \le y ~~ x > 0 ¦ Q(x) <= y, if x > 0
Q(x) \le y \hspace{1cm} x > 0 ¦ Q(x) <= y, if x > 0
Q(x) \le y \quad \text{if } z = 0 ¦ Q(x) <= y, if z == 0
\text{For } x > 0, \quad \bar\Phi(x) \le y ¦ Q(x) <= y, if x > 0
Q(x) \le y \quad \forall x, 0 < y < 1 ¦ Q(x) <= y, if 0 < y < 1
a &=& b = \\ &=& c ¦ a == b == c
\begin{split} a &= 2\left( b \right. \\ & \left. + c \right) \end{split} ¦ a == 2*(b + c)
"""


@pytest.mark.parametrize(("latex", "plain"), rows(DISPLAYS))
def test_a_display(latex, plain):
    assert reading(latex) == plain


AMBIGUOUS = r"""
1/2x ¦ 1/2*x ¦ 1/(2*x)
a/b c ¦ a/b*c ¦ a/(b*c)
f(b+c) ¦ f*(b + c) ¦ f(b + c)
\sigma(x) ¦ sigma*x ¦ sigma(x)
z(x+1) ¦ z*(x + 1) ¦ z(x + 1)
\log x y ¦ log(x)*y ¦ log(x*y)
\log 2\, x ¦ log(2)*x ¦ log(2*x)
\sin x/2 ¦ sin(x)/2 ¦ sin(x/2)
\log(x)^2 ¦ log(x)^2 ¦ log(x^2)
\log(1+x)(1-x) ¦ log(1 + x)*(1 - x) ¦ log((1 + x)*(1 - x))
\mathbb{E}[X]^2 ¦ E[X]^2 ¦ E[X^2]
2\frac12 ¦ 2*1/2 ¦ 2 + 1/2
x^23 ¦ x^2*3 ¦ x^23
1e-3 ¦ 1*exp(1) - 3 ¦ 1e-3
|a|b|c| ¦ abs(a)*b*abs(c) ¦ abs(a*abs(b)*c)
(x)_- ¦ neg(x) ¦ -neg(x)
\sum_{k=1}^n k + b ¦ sum(k, k, 1, n) + b ¦ sum(k + b, k, 1, n)
-\min_t t^2 + b ¦ -minimum(t^2, t, -inf, inf) + b ¦ -minimum(t^2 + b, t, -inf, inf)
\frac{d}{dx}(1+x) e^x ¦ diff(1 + x, x)*exp(x) ¦ diff((1 + x)*exp(x), x)
Q(x) \le 1, \quad xy ¦ Q(x) <= 1; x*y ¦ Q(x) <= 1, if x*y
a = b \\ -c ¦ a == b; -c ¦ a == b - c
"""


@pytest.mark.parametrize(("latex", "first", "second"), rows(AMBIGUOUS))
def test_two_readings_are_both_shown(latex, first, second):
    with pytest.raises(ValueError, match="two readings") as error:
        reading(f"{latex} = 0")
    assert [x.strip() for x in str(error.value).splitlines()[1:]] == [
        f"{first} == 0",
        f"{second} == 0",
    ]


REFUSED = r"""
\phi(x) = \varphi(x) ¦ would both be phi
\epsilon < \varepsilon ¦ would both be epsilon
\sum_{k=1}^n x_k = 0 ¦ cannot vary with k
\max_{1 \le k \le n} k = n ¦ may be whole or real
\inf_{0 < t < 1} \operatorname{sgn}(t) = 1 ¦ needs a closed range
\frac{dy}{dx} = 0 ¦ not a function of x
\mathbb{E}_G[X G] = 0 ¦ not just some
x^{(n)} = 0 ¦ may be a derivative
exp(1 + x) = 0 ¦ product of letters
2 3 = 6 ¦ before the number 3
a + b \vee c = 0 \cdot a b \vee c ¦ put brackets around
(a + b] = 0 ¦ another kind
x \approx y ¦ outside the language
x \to 0 ¦ cannot stand here
x + w = 0 ¦ undeclared name 'w'
y := x^2 \ge 0 ¦ define it by `let`
Q(x) \le y \qquad -1 \le x \le 1 ¦ two readings
Q(x) \le y, \quad z > 0 ¦ two readings
Q(x) \le 1 \text{ for } x > 0, Q(y) \le 1 \text{ for } y > 0 ¦ must stand last
Q(x) \le 1 \text{ for } x > 0 \quad\text{and}\quad Q(y) \le 1 ¦ must stand last
(2) \quad x \le 1 ¦ states nothing
2 3^n = 6 ¦ before the number 3
\int_0^1 x \,d\mu(x) = 0 ¦ at the end of the integrand
x + 1 ¦ states nothing
\log \mathbb{E} e^{aX}/a = 0 ¦ the reach of E is open
\log \sum_{k=1}^n e^{ak}/a = 0 ¦ the reach of sum is open
\mathbb{E}^2 X/a = 0 ¦ the reach of E is open
\log \frac{d}{dx} Q(x)/a = 0 ¦ is open
\mathbf{1}_{\{x > 0\}}(x) = 0 ¦ may be a function of x
1/\mathbb{E} X \cdot a = 0 ¦ the reach of E is open
\mathbb{P}(X > a \wedge G > b) = 0 ¦ may join two relations
\Phi^{(n+1)}(x) = 0 ¦ may be a derivative
\pi = 3.14159... ¦ dots stand for
\int_0^x dx/(1 + x) = 0 ¦ at the end of the integrand
\lim_{\sigma \to 0^+} \mathbb{E}[X^2] = \mu^2 ¦ only in the formula itself
a &= b \\ c \quad \text{for } x > 0 ¦ states nothing
Q(x) \le y \quad \forall x, \text{ if } y > 0 ¦ states nothing
y = \begin{cases} a & \text{otherwise} \\ b & x > 0 \end{cases} ¦ only the last
y = \begin{cases} a & x > 0 \text{ even} \\ b & x \le 0 \end{cases} ¦ malformed
\begin{cases} a = b \\ c = y \end{cases} ¦ a row of cases
\operatorname{arg\,min}_t t^2 = 0 ¦ state it as a prox
x^2 \text{ is convex} ¦ convex.display, t
Q(x) \le 1 \quad \text{for some } x > 0 ¦ 'for some' is not read
Q(n) \le 1 \quad \text{(n even)} ¦ is not read
Q(n) \le 1 \quad \text{by Lemma 2, for large n} ¦ is not read
Q(x) \le 1 \tag{for $x > 0$} ¦ a condition in
Q(x) \overset{x > 0}{\le} 1 ¦ a condition in
Q(x) \le y \quad \text{for } 0 < x, y < 1 ¦ two readings
a &\le b \text{ for } x>0 \\ &\le c ¦ which does it continue
a &= b & c &= x \\ &= y ¦ which does it continue
a \le b \text{ for } x>0 \\ c \le b \text{ for } x<0 ¦ must stand last
"""


@pytest.mark.parametrize(("latex", "message"), rows(REFUSED))
def test_a_refusal_names_its_cause(latex, message):
    with pytest.raises(ValueError, match=message):
        reading(latex)


OWN = Names(
    {"x": Range(fmpq(0), fmpq(1))},
    random={"chi2_n": "chi2(3)", "chi_k": "chi2(3)", "chi_m": "uniform(0, 1)"},
    functions={"Q": "", "gamma": ""},
)


@pytest.mark.parametrize(
    ("latex", "message"),
    [
        (r"\bar\Phi(x)", "has taken the name Q"),
        (r"\Gamma'(x)", "has taken the name gamma"),
        (r"Q^{-1}(x)", "two readings"),
        (r"\sup_x x", "has a range in `where`"),
        (r"\mathbb{E}[\chi^2_k]", "declare it as chi2_k"),
    ],
)
def test_a_declared_name_is_not_mistaken_for_another(latex, message):
    with pytest.raises(ValueError, match=message):
        translate(display_of(f"{latex} = 0"), OWN)


def test_the_square_of_a_chi_square_is_part_of_its_name():
    found = translate(display_of(r"\mathbb{E}[\chi^2_n + \chi_n^2 + \chi_m^2] = 0"), OWN)
    assert str(found) == "E[chi2_n + chi2_n + chi_m^2] == 0"


@pytest.mark.parametrize(
    "latex",
    [
        "{" * 2000 + "x" + "}" * 2000,
        "(" * 2000 + "x" + ")" * 2000,
        r"\log" * 1000 + " x",
        r"\operatorname{Var}(" * 30 + "X" + ")" * 30,
        "x" + "|x" * 2000,
    ],
    ids=["braces", "brackets", "functions", "doubling", "bars"],
)
def test_limits(latex):
    with pytest.raises(ValueError, match=r"nested more than|more than 5000 char|two readings"):
        reading(f"{latex} = 0")


def test_any_jumble_is_read_or_refused():
    words = [word for table in (EXPRESSIONS, DISPLAYS) for word in table.split() if word != "¦"]
    words += [*"{}()[]|^_,.'!&=+-/xd2", r"\\", r"\text", r"\frac", r"\int", r"\sum", r"\hat"] * 9
    rng, read = random.Random(0), 0
    for _ in range(3000):
        try:
            read += bool(reading(" ".join(rng.choices(words, k=rng.randint(1, 5))) + " = 0"))
        except ValueError:
            continue
    assert read > 100


FUNCTIONS = {
    "exp": math.exp, "log": math.log, "sqrt": math.sqrt, "abs": abs, "sin": math.sin,
    "tanh": math.tanh, "erf": math.erf, "pos": lambda x: max(x, 0),
    "Phi": lambda x: math.erfc(-x / 2**0.5) / 2, "gamma": math.gamma, "max": max,
    "floor": lambda x: math.floor(x + 1e-9),  # floats may fall just short of a whole number
}  # fmt: skip


def tree(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice(["x", "y", "sigma", "x_1", "pi", "2", "3", "0.5", "1e-2"])
    a, b, name = tree(rng, depth - 1), tree(rng, depth - 1), rng.choice(list(FUNCTIONS))
    call = f"max({a}, {b})" if name == "max" else f"{name}({a})"
    sums = [f"({a} + {b})", f"({a} - {b})", f"(-{a})"]
    return rng.choice([*sums, f"({a}*{b})", f"{a}*{b}", f"{a}/{b}", f"({a})^({b})", call, call])


def value(text):
    """By Python, which shares nothing with the readers."""
    point = {"x": 0.7, "y": 1.9, "sigma": 2.3, "x_1": 0.4, "pi": math.pi}
    try:
        number = eval(text.replace("^", "**"), FUNCTIONS | point)
        return float(number) if abs(number) < 1e6 else None
    except (ArithmeticError, ValueError, TypeError):
        return None


def test_what_is_typeset_reads_back_to_the_same_value():
    rng, compared = random.Random(1), 0
    for _ in range(1000):
        text = tree(rng, 3)
        if (expected := value(text)) is not None:
            back = reading(typeset(f"{text} == 0", {}, [], [], {}).removesuffix("."))
            assert value(back.removesuffix(" == 0")) == pytest.approx(expected, abs=1e-9), text
            compared += 1
    assert compared > 700
