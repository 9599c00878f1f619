"""Plans shuffle, map and batch so that no stage has to run once per row."""
