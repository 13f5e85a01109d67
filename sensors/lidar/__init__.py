"""The 905 nm LiDAR."""
