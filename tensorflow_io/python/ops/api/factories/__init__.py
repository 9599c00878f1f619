"""The `from_x` methods of IODataset, one module for each family of sources."""
