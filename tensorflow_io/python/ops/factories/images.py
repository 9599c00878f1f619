"""The factories of images."""


class ImageFactories:
    """On `IODataset`."""


class ExperimentalImageFactories:
    """On `experimental.IODataset` only."""
