"""`kalman`: a linear filter on each axis, run over the history and then left to coast."""

from typing import Annotated, Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from baselines.baseline import Facts
from baselines.trajectory.predictor import Observed, Predictor, PredictorRecipe
from sensors.settings import AnyCase

_PRESET = {"max_steps": 400, "batch_size": 256, "learning_rate": 0.2, "pool": 8000, "val_frames": 900}


class KalmanRecipe(PredictorRecipe):
    motion: Annotated[Literal["velocity", "acceleration", "damped"], AnyCase] = "damped"


class Kalman(Predictor):
    """Four filters: for clean and for noisy histories, along the ground and upward.

    Their variances are tuned by descent on the same loss as the networks'. With `damped`, so are the dynamics.
    """

    recipe_kind = KalmanRecipe
    presets: ClassVar[dict[str, dict[str, Any]]] = {"cpu": _PRESET, "paper": _PRESET}

    def __init__(self, recipe: KalmanRecipe, facts: Facts) -> None:
        super().__init__(recipe, facts)
        self.order = 2 if recipe.motion == "velocity" else 3
        # Logarithms of standard deviations: of a measurement, of the process, and of each rate before any is seen.
        start = torch.tensor([[0.01, 1, 4, 2], [recipe.noise_m, 1, 4, 2]])[:, None, : 1 + self.order]
        self.deviations = nn.Parameter(start.log().repeat(1, 2, 1))
        # How fast speed and acceleration pull the acceleration back, as logarithms.
        self.damping = nn.Parameter(torch.zeros(2, 2, 2)) if recipe.motion == "damped" else None

    def forward(self, observed: Observed) -> Tensor:
        maps = self._maps()[:, [0, 0, 1]].float()
        clean, noisy = torch.einsum("nafh,wha->nwfa", maps, observed.history_m)
        return torch.where(observed.noisy[:, None, None], noisy, clean)

    def _maps(self) -> Tensor:
        """(2, 2, future, history). The gains do not depend on the data, so each filter is one matrix."""
        variances, step_s = (2 * self.deviations.double()).exp(), 1 / self.span.rate_hz
        measurement, process, rates = variances.split([1, 1, self.order - 1], dim=2)
        dynamics = variances.new_ones(2, 2, self.order - 1).diag_embed(1)
        if self.damping is not None:
            dynamics[..., 2, 1:] = -self.damping.double().exp()
        move = (step_s * dynamics).matrix_exp()
        push = move[..., -1:] @ move[..., -1:].mT * process[..., None] * step_s
        measured = torch.eye(self.span.past + 1, dtype=move.dtype, device=move.device)
        state = torch.cat([measured[:1].expand(2, 2, 1, -1), move.new_zeros(2, 2, self.order - 1, len(measured))], 2)
        covariance = torch.cat([measurement, rates], dim=2).diag_embed()
        for position in measured[1:]:
            state, covariance = move @ state, move @ covariance @ move.mT + push
            gain = covariance[..., :1] / (covariance[..., :1, :1] + measurement[..., None])
            state, covariance = (
                state + gain * (position - state[..., :1, :]),
                covariance - gain * covariance[..., :1, :],
            )
        return torch.stack([(state := move @ state)[..., 0, :] for _ in range(self.span.future)], dim=2)
