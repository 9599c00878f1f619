"""The factories of sequences and plain text."""


class GenomeFactories:
    """On `IODataset`."""


class TextFactories:
    """On `experimental.IODataset` only."""
