from pydantic import Field

from sensors.settings import CameraSettings, Offset


class DvsSettings(CameraSettings):
    band = "luminance"

    position_m: tuple[Offset, Offset, Offset] = (0, -0.15, 0)
    threshold: float = Field(0.2, ge=0.05, le=1)
    threshold_mismatch: float = Field(0.1, ge=0, le=0.3)
    refractory_s: float = Field(1e-4, ge=0, le=0.01)
    leak_hz: float = Field(0.03, ge=0, le=10)
    shot_noise_hz: float = Field(0.02, ge=0, le=10)

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        scenery, actors = self.width * self.height, actors_sr * self.grid(rate_hz).cells_per_rad ** 2
        return (0.8 * scenery + 300 * actors if ideal else 2.3 * scenery + 1500 * actors) / rate_hz
