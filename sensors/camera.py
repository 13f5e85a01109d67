"""What the models of all cameras share."""

from typing import TypeVar

import cv2
import drjit as dr
import numpy as np

from sensors import jit
from sensors.air import seen_through
from sensors.arrays import Array, Jit, Triple
from sensors.calibration import Pinhole
from sensors.flow import Flow, fastest_flow_px_s
from sensors.ir.heat import band_radiance
from sensors.medium import Lighting, Medium
from sensors.optics import luminance, through_lens
from sensors.settings import CameraSettings
from sensors.view import Model, View

_Settings = TypeVar("_Settings", bound=CameraSettings)
_ADAPTATION_S = 0.7
_LEAST_BLUR_PX, _LEAST_SKEW_PX = 1.25, 0.2
_SKY_PATH_M = 1500.0  # of weather between the ground and the open sky


def air_in_band(band: str, medium: Medium, lighting: Lighting) -> tuple[float, Triple]:
    """The air's extinction and its own radiance, as a camera of this band sees them."""
    if band == "thermal":
        glow = band_radiance(medium.air_k)
        return medium.thermal_extinction, (glow, glow, glow)
    return medium.visible_extinction, lighting.airlight


def encode(image: Array, codec: str, jpeg_quality: int) -> Array:
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if codec == "jpeg" else []
    return cv2.imencode(f".{codec}", image, options)[1].ravel()


def adapt(state: Array | float | None, target: Array | float, view: View) -> Array | float:
    """Automatic controls follow the scene with a lag."""
    if state is None:
        return target
    return target + (state - target) * np.exp(-view.duration_s / _ADAPTATION_S)


@jit.kernel
def _add_air(radiance: Jit, airlight: Jit, extinction: Jit, range_m: Jit) -> Jit:
    return seen_through(radiance, airlight, extinction, dr.select(dr.isinf(range_m), _SKY_PATH_M, range_m))


class CameraModel(Model[_Settings]):
    grid: Pinhole

    def scenery(self, view: View) -> tuple[Array, ...]:
        """The plate's radiance, with the air and the lens added where it does not hold them."""
        plate, planes = view.plate, view.plate.radiance
        if "air" not in plate.holds:
            extinction, colour = air_in_band(self.settings.band, self.medium, self.lighting)
            glows = colour if len(planes) == 3 else [float(luminance(np.array(colour)))]
            path = jit.uniform(extinction), jit.upload(plate.range_m)
            planes = tuple(
                jit.download(_add_air(jit.upload(plane), jit.uniform(glow), *path), *plane.shape)
                for plane, glow in zip(planes, glows, strict=True)
            )
        if "optics" not in plate.holds:
            planes = tuple(through_lens(plane, self.settings) for plane in planes)
        return planes

    def through_shutter(
        self, planes: tuple[Array, ...], view: View, exposure_s: float, readout_s: float = 0.0
    ) -> tuple[Array, ...]:
        """The scenery, blurred and skewed by the camera's own motion."""
        flow_px_s = fastest_flow_px_s(self.grid, view.ego, view.plate.range_m)
        if flow_px_s * exposure_s < _LEAST_BLUR_PX and flow_px_s * readout_s < _LEAST_SKEW_PX:
            return planes
        return Flow(self.grid, view.ego, view.plate.range_m).seen(planes, 0, readout_s, exposure_s)
