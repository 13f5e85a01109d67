from typing import Self

from pydantic import Field

from sensors.settings import PictureSettings


class RgbSettings(PictureSettings):
    band = "colour"

    glare: float = Field(0.02, ge=0, le=0.2)
    max_exposure_s: float = Field(1 / 30, ge=1e-5, le=0.1)
    max_gain: float = Field(12, ge=1, le=1000)
    read_noise_e: float = Field(1.5, ge=0, le=100)
    readout_s: float = Field(0, ge=0, le=0.05)
    exposure_ev: float = Field(0, ge=-4, le=4)
    warmth: float = Field(0, ge=-1, le=1)  # a fault of the white balance: stops more red, and less blue
    saturation: float = Field(1, ge=0, le=3)

    def made_ideal(self) -> Self:
        return super().made_ideal().model_copy(update={"warmth": 0.0, "saturation": 1.0})

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        return self.width * self.height * (0.2 if self.codec == "jpeg" else 0.9 if ideal else 1.7)
