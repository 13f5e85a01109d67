"""The table of sensor kinds."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from sensors.audio.settings import AudioSettings
from sensors.dvs.settings import DvsSettings
from sensors.ir.settings import IrSettings
from sensors.lidar.settings import LidarSettings
from sensors.radar.settings import RadarSettings
from sensors.rgb.settings import RgbSettings
from sensors.settings import SensorSettings


class Kind(NamedTuple):
    """Readings and models are named, not imported: reading a dataset must not load Dr.Jit."""

    settings: type[SensorSettings]
    reading: str
    model: str


KINDS = {
    "rgb": Kind(RgbSettings, "sensors.rgb.reading:RgbReading", "sensors.rgb.model:RgbModel"),
    "ir": Kind(IrSettings, "sensors.ir.reading:IrReading", "sensors.ir.model:IrModel"),
    "dvs": Kind(DvsSettings, "sensors.dvs.reading:DvsReading", "sensors.dvs.model:DvsModel"),
    "lidar": Kind(LidarSettings, "sensors.lidar.reading:LidarReading", "sensors.lidar.model:LidarModel"),
    "radar": Kind(RadarSettings, "sensors.radar.reading:RadarReading", "sensors.radar.model:RadarModel"),
    "audio": Kind(AudioSettings, "sensors.audio.reading:AudioReading", "sensors.audio.model:AudioModel"),
}


def reading_class(kind: str) -> Any:
    return resolve_name(KINDS[kind].reading)


def model_class(kind: str) -> Any:
    return resolve_name(KINDS[kind].model)
