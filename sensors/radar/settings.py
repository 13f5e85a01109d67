from pydantic import Field

from sensors import frames
from sensors.calibration import Fan
from sensors.settings import BeamSettings, Offset


class RadarSettings(BeamSettings):
    axes = frames.FORWARD_RIGHT_DOWN

    position_m: tuple[Offset, Offset, Offset] = (0, 0, -0.2)
    range_m: float = Field(30, ge=1, le=2000)
    rays_per_second: float = Field(5e5, gt=0, le=1e9)
    range_resolution_m: float = Field(0.3, ge=0.02, le=20)
    angle_resolution_deg: float = Field(2, ge=0.2, le=30)
    velocity_resolution_mps: float = Field(0.2, ge=0.01, le=5)
    false_alarm_rate: float = Field(1e-5, ge=1e-12, le=1e-3)

    def grid(self, rate_hz: float) -> Fan:
        square_rows = (self.rays_per_second / rate_hz * self.vertical_fov_deg / self.fov_deg) ** 0.5
        return self._fan(max(round(square_rows), 1), rate_hz)

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        return self.rays_per_second / rate_hz * 1.2 if ideal else 22_000
