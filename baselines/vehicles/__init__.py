"""Vehicles from above, in oriented boxes: UA-CMDet."""
