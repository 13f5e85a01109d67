"""Pictures of datasets, for people."""
