from pydantic import Field

from sensors import frames
from sensors.calibration import Fan
from sensors.settings import BeamSettings, Offset, Whole


class LidarSettings(BeamSettings):
    axes = frames.FORWARD_LEFT_UP

    position_m: tuple[Offset, Offset, Offset] = (0, 0, 0.2)
    channels: Whole = Field(256, ge=1, le=1024)
    range_m: float = Field(200, ge=1, le=2000)
    rays_per_second: float = Field(2.5e6, gt=0, le=1e9)
    divergence_mrad: float = Field(2, ge=0, le=20)
    range_noise_m: float = Field(0.02, ge=0, le=1)

    def grid(self, rate_hz: float) -> Fan:
        return self._fan(self.channels, rate_hz)

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        return self.rays_per_second / rate_hz * (1.2 if ideal else 0.85)
