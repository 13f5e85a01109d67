"""From a scenario to a folder of shards."""
