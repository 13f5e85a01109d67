from pydantic import Field

from sensors.settings import Offset, PictureSettings


class IrSettings(PictureSettings):
    band = "thermal"

    position_m: tuple[Offset, Offset, Offset] = (0, 0.15, 0)
    blur_px: float = Field(0.8, ge=0, le=10)
    noise_k: float = Field(0.05, ge=0.001, le=5)
    fixed_pattern_k: float = Field(0.03, ge=0, le=5)
    gain: float = Field(1, ge=0.5, le=8)  # above 1, what is warm saturates
    radiometric: bool = False

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        lossy = self.codec == "jpeg" and not self.radiometric
        return self.width * self.height * (0.14 if lossy else 1.1 if self.radiometric else 0.4)
