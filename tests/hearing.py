"""Measurements of sound."""

import numpy as np
from scipy import signal


def delay_samples(early, late):
    """The peak of the cross-correlation, refined by the slope of the cross-spectrum's phase."""
    whole = signal.correlate(late, early).argmax() - (len(early) - 1)
    cycles, cross = signal.csd(early, np.roll(late, -whole), nperseg=1024)
    band = (cycles > 0.01) & (cycles < 0.2)
    return whole - np.angle(cross[band]) @ cycles[band] / (2 * np.pi * cycles[band] @ cycles[band])
