"""The commands that a formula may hold, and what each stands for."""

import re


def _each(table: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in table.items() for word in words.split()}


def _words(text: str) -> set[str]:
    return set(text.split())


DIGITS = set("0123456789")
LETTERS = _words("""alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa
    varkappa lambda mu nu xi pi varpi rho varrho sigma varsigma tau upsilon phi varphi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell infty partial""")
ACCENTS = _each({
    "hat": r"\hat \widehat", "bar": r"\bar \overline", "tilde": r"\tilde \widetilde",
    "check": r"\check", "underline": r"\underline", "cal": r"\mathcal", "scr": r"\mathscr",
    "bb": r"\mathbb \mathbbm \mathds \Bbb", "bf": r"\mathbf \bm \boldsymbol", "frak": r"\mathfrak",
})  # fmt: skip
UPRIGHT = _words(r"\mathrm \operatorname \mathit \mathsf \mathup \mathtt")
TEXTS = _words(r"\text \textrm \textup \textit \textnormal \mbox \hbox \intertext \shortintertext")
SWITCHES = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\cal": r"\mathcal"}

# A terminal of the grammar, and its value.
TERMINALS = _each({
    "REL ==": "=", "REL <=": r"\le \leq \leqslant \leqq ≤ ⩽", "REL <": r"< \lt",
    "REL >=": r"\ge \geq \geqslant \geqq ≥ ⩾", "REL >": r"> \gt", "REL !=": r"\ne \neq ≠",
    "REL in": r"\in ∈", "REL to": r"\to \rightarrow \longrightarrow",
    "REL mapsto": r"\mapsto",
    "REL down": r"\downarrow \searrow", "REL up": r"\uparrow \nearrow",
    "REL :=": r"\coloneqq \coloneq \triangleq", "REL =:": r"\eqqcolon",
    "SIGN +": "+", "SIGN -": "- \N{MINUS SIGN}", "TIMES *": r"\cdot \times * \ast ·",
    "TIMES /": r"/ \div", "TIMES max": r"\vee \lor", "TIMES min": r"\wedge \land",
    "OPEN (": r"( \lparen", "OPEN [": r"[ \lbrack", "OPEN {": r"\{ \lbrace", "OPEN |": r"\lvert",
    "OPEN floor": r"\lfloor", "OPEN ceil": r"\lceil",
    "CLOSE (": r") \rparen", "CLOSE [": r"] \rbrack", "CLOSE {": r"\} \rbrace",
    "CLOSE |": r"\rvert", "CLOSE floor": r"\rfloor", "CLOSE ceil": r"\rceil",
    "BAR |": r"| \vert", "COMMA ,": ",", "COMMA ;": ";", "COMMA |": r"\mid", "MARK !": "!",
    "MARK '": "'", "STOP .": ".", "STOP :": r": \colon", "TEXT for": r"\forall ∀",
    "ROW \\": r"\\ \cr", "TAB &": "&", "GAP _": r"\quad \qquad \hspace",
    "WORD integral": r"\int \intop", "WORD sum": r"\sum", "WORD limit": r"\lim",
})  # fmt: skip
PAIRS = _each({"/": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", "C": r"\binom \dbinom \tbinom"})
INFIXES = {r"\over": r"\frac", r"\choose": r"\binom"}

# Operators that take the next factor, with or without brackets, and their plain forms.
OPERATORS = {name: f"{name}(x)" for name in _words("exp log sin cos tan sinh cosh tanh")} | {
    "ln": "log(x)", "arcsin": "asin(x)", "arccos": "acos(x)", "arctan": "atan(x)",
    "cot": "cos(x)/sin(x)", "sec": "1/cos(x)", "csc": "1/sin(x)", "coth": "1/tanh(x)",
    "sech": "1/cosh(x)", "sgn": "sign(x)", "Var": "E[(x - E[x])^2]", "var": "E[(x - E[x])^2]",
}  # fmt: skip
WORDS = {*OPERATORS, *_words("min max inf sup Pr E P prox")}
COMMANDS = {f"\\{word}" for word in WORDS - _words("sech sgn Var var E P prox")}

SPACES = _words(r"\, \; \: \> ~ \enspace \thinspace \medspace \thickspace") | {r"\ "}
SIZES = _words(r"\left \right \middle \mleft \mright") | {
    rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")
}
SILENT = _words(r"""\! \nonumber \notag \displaystyle \textstyle \scriptstyle \limits \nolimits
    \qedhere \allowbreak \xspace \relax \protect \strut \mathstrut \negthinspace \par
    \mathop \mathopen \mathclose \mathord \mathbin \mathrel \mathinner \ensuremath \boxed
    \lefteqn \shoveleft \shoveright \MoveEqLeft""")
SILENT_WITH_ARGUMENT = _words(r"\label \vspace \phantom \hphantom \vphantom \color \textcolor")
CONDITIONAL = re.compile(r"[<>=]|\b(for|if|when(ever)?|where|provided|assum\w+|unless|even|odd)\b")
STACKS = _words(r"\overset \underset \stackrel")
BRACES = _words(r"\underbrace \overbrace")

# Classes redefine these for the sake of the page. Their meaning in a formula stays.
LAYOUT = (
    SIZES | {*SWITCHES} | _words(r"\\ \, \quad \qquad \label \tag \nonumber \notag \begin \end")
)
STANDARD = {*ACCENTS, *UPRIGHT, *TEXTS, *SWITCHES, *TERMINALS, *PAIRS, *INFIXES, *SPACES, r"\sqrt"}
STANDARD |= {f"\\{name}" for name in LETTERS} | COMMANDS
