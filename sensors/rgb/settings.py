from pydantic import Field

from sensors.settings import PictureSettings


class RgbSettings(PictureSettings):
    band = "colour"

    glare: float = Field(0.02, ge=0, le=0.2)
    max_exposure_s: float = Field(1 / 30, ge=1e-5, le=0.1)
    max_gain: float = Field(12, ge=1, le=1000)
    read_noise_e: float = Field(1.5, ge=0, le=100)
    readout_s: float = Field(0, ge=0, le=0.05)

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        return self.width * self.height * (0.2 if self.codec == "jpeg" else 0.9 if ideal else 1.7)
