"""What the settings of all sensors share."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sensors import frames
from sensors.arrays import Array
from sensors.calibration import Fan, Grid, Pinhole

MAX_BEAMS_PER_TICK = 4_000_000


def canonical(name: Any) -> Any:
    """`Fog-Night` and `fog night` both mean `fog_night`."""
    return "_".join(name.lower().replace("-", " ").split()) if isinstance(name, str) else name


def _from_exponent(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) and "e" in value.lower() else value
    except ValueError:
        return value


Whole = Annotated[int, BeforeValidator(_from_exponent)]
AnyCase = BeforeValidator(canonical)
Offset = Annotated[float, Field(ge=-5, le=5)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)


class Rotation(Settings):
    yaw: float = Field(0, ge=-180, le=180)
    pitch: float = Field(0, ge=-90, le=90)
    roll: float = Field(0, ge=-180, le=180)


class SensorSettings(Settings):
    axes: ClassVar[Array]
    band: ClassVar[Literal["colour", "luminance", "thermal", "beam", "sound"]]

    kind: Annotated[str, AnyCase]
    position_m: tuple[Offset, Offset, Offset] = (0, 0, 0)
    rotation_deg: Rotation = Rotation()

    @property
    def rig_from_sensor(self) -> Array:
        turn = self.rotation_deg
        return frames.pose(frames.rotation(turn.yaw, turn.pitch, turn.roll) @ self.axes, self.position_m)

    @property
    def reach_m(self) -> float:
        return np.inf

    def grid(self, rate_hz: float) -> Grid:
        raise NotImplementedError

    def expected_bytes(self, rate_hz: float, ideal: bool, actors_sr: float) -> float:
        """The size of one stored reading, averaged over the eight weathers, with actors in this solid angle."""
        raise NotImplementedError

    def made_ideal(self) -> Self:
        """These settings with every flaw that they describe switched off."""
        return self


class CameraSettings(SensorSettings):
    axes = frames.RIGHT_DOWN_FORWARD

    width: Whole = Field(1280, ge=16, le=4096)
    height: Whole = Field(720, ge=16, le=4096)
    fov_deg: float = Field(90, ge=1, le=150)
    blur_px: float = Field(0.5, ge=0, le=10)
    glare: float = Field(0, ge=0, le=0.2)
    distortion: tuple[float, float] = (0, 0)

    @model_validator(mode="after")
    def _lens_does_not_fold(self) -> Self:
        lens = self.grid(0)
        columns, rows = np.linspace(0, [self.width / 2, self.height / 2], 32).T
        with np.errstate(all="ignore"):
            back = lens.project(np.stack(lens.ray(columns, rows), axis=-1))
        if not np.allclose(back[:, 0], columns, atol=0.01):
            raise ValueError("this distortion folds the picture's corners; use smaller terms or a narrower lens")
        return self

    def grid(self, rate_hz: float) -> Pinhole:
        focal_px = float(self.width / 2 / np.tan(np.radians(self.fov_deg) / 2))
        return Pinhole(self.width, self.height, focal_px, *self.distortion, distorts=any(self.distortion))

    def made_ideal(self) -> Self:
        return self.model_copy(update={"blur_px": 0.0, "glare": 0.0})


class PictureSettings(CameraSettings):
    codec: Annotated[Literal["jpeg", "png"], AnyCase] = "jpeg"
    jpeg_quality: Whole = Field(92, ge=10, le=100)
    sharpen: float = Field(0, ge=0, le=4)
    local_contrast: float = Field(0, ge=0, le=4)
    video_crf: Whole = Field(0, ge=0, le=51)  # H.264's; 0 is no video compression

    def made_ideal(self) -> Self:
        untouched = {"codec": "png", "sharpen": 0.0, "local_contrast": 0.0, "video_crf": 0}
        return super().made_ideal().model_copy(update=untouched)


class BeamSettings(SensorSettings):
    band = "beam"

    fov_deg: float = Field(120, ge=1, le=180)
    vertical_fov_deg: float = Field(40, ge=1, le=120)
    range_m: float
    rays_per_second: float

    @property
    def reach_m(self) -> float:
        return self.range_m

    def _fan(self, rows: int, rate_hz: float) -> Fan:
        columns = round(self.rays_per_second / rate_hz / rows)
        if columns < 2 or columns * rows > MAX_BEAMS_PER_TICK:
            raise ValueError(
                f"rays_per_second / rate_hz gives {self.rays_per_second / rate_hz:,.0f} rays a tick; "
                f"it must give {2 * rows:,} to {MAX_BEAMS_PER_TICK:,}"
            )
        across, up = np.radians([self.fov_deg, self.vertical_fov_deg]).tolist()
        return Fan(columns, rows, across / columns, up / rows, handed=float(self.axes[2, 2]))
