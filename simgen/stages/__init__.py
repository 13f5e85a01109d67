"""Stages: the back ends that supply scenery."""

# Each class takes a server's address, or None.
BACKENDS = {"embedded": "simgen.stages.embedded.stage:EmbeddedStage", "carla": "simgen.stages.carla.stage:CarlaStage"}
# It takes the place of the embedded stage in a scenario with `photos`.
PHOTOS = "simgen.stages.photos.stage:PhotoStage"
