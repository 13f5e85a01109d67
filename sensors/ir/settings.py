from typing import Self

from pydantic import Field

from sensors.settings import Offset, PictureSettings


class IrSettings(PictureSettings):
    band = "thermal"

    position_m: tuple[Offset, Offset, Offset] = (0, 0.15, 0)
    blur_px: float = Field(0.8, ge=0, le=10)
    noise_k: float = Field(0.05, ge=0.001, le=5)
    fixed_pattern_k: float = Field(0.03, ge=0, le=5)
    gain: float = Field(1, ge=0.5, le=8)  # above 1, what is warm saturates
    flattening: float = Field(0, ge=0, le=1)  # the share of wide differences, as of sky and ground, that is removed
    radiometric: bool = False

    def made_ideal(self) -> Self:
        return super().made_ideal().model_copy(update={"flattening": 0.0})

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        lossy = self.codec == "jpeg" and not self.radiometric
        return self.width * self.height * (0.14 if lossy else 1.1 if self.radiometric else 0.4)
