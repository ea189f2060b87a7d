"""Any result as JSON that every parser reads."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def dumps(data: Any) -> str:
    return json.dumps(plain(data), indent=1, allow_nan=False, ensure_ascii=False) + "\n"


def plain(value: Any) -> Any:
    """`value` in the types of strict JSON. Infinities, NaN and fractions become strings."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, int) else str(value)
