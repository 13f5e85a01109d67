"""PyTorch data sets, models, metrics and training, straight from shards."""
