"""The CARLA stage: scenery from a stock 0.9.16 server."""
