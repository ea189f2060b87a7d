"""Products with a large matrix at the speed of float32, for a method whose steps shrink."""

from torch import Tensor

from hdverify.solvers.core.linalg import margins, norm, single
from hdverify.solvers.core.operators import Operator


class Rounded(Operator):
    """Each product corrects the last in float32, until the rounding so far would start to show."""

    def __init__(self, Z: Tensor) -> None:
        self.shape, self.device, rough = Z.shape, Z.device, single(Z)
        self._sides = (Z, rough), (Z.mT, rough.mT)
        self._last: dict[int, tuple[Tensor, Tensor, Tensor]] = {}

    def times(self, w: Tensor) -> Tensor:
        return self._product(0, w)

    def transposed_times(self, a: Tensor) -> Tensor:
        return self._product(1, a)

    def _product(self, side: int, v: Tensor) -> Tensor:
        (exact, rough), (old, image, travelled) = self._sides[side], self._last.get(side, (v, v, v))
        step = norm(v - old)
        if ((step > 1e-4 * travelled) & (step > 0) & (step < norm(v))).all():
            image, travelled = image + margins(rough, v - old), travelled + step
        else:
            image, travelled = margins(exact, v), 0 * step
        self._last[side] = v.clone(), image, travelled
        return image.clone()
