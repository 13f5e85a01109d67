"""A head that pans and tilts: how it turns toward what it is told to look at."""

import numpy as np
from scipy.interpolate import BSpline, make_interp_spline

from sensors.arrays import Array

STEP_S = 0.02


def sight_deg(offsets_m: Array) -> Array:
    """The yaw and the pitch (times, 2) that look along these vectors. The yaw does not jump."""
    east, north, up = offsets_m.T
    return np.degrees(np.column_stack([np.unwrap(np.arctan2(north, east)), np.arctan2(up, np.hypot(east, north))]))


def steered(times_s: Array, wanted_deg: Array, lag_s: float, max_rate_dps: float) -> BSpline:
    """Yaw and pitch against time. Each axis closes its gap with a first-order lag, and no faster than its limit."""
    # The exact step of that lag behind an aim that moves evenly between samples.
    kept = np.exp(-STEP_S / lag_s) if lag_s else 0.0
    behind_deg, most_deg = lag_s * (1 - kept) * np.diff(wanted_deg, axis=0) / STEP_S, max_rate_dps * STEP_S
    angles_deg = wanted_deg.copy()
    for step, trailing_deg in enumerate(behind_deg):
        goal_deg = wanted_deg[step + 1] - trailing_deg + kept * (angles_deg[step] - wanted_deg[step])
        angles_deg[step + 1] = angles_deg[step] + (goal_deg - angles_deg[step]).clip(-most_deg, most_deg)
    return make_interp_spline(times_s, angles_deg, k=1)
