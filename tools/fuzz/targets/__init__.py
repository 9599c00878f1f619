"""One module for each parser or family of parsers, with a list `TARGETS`."""
