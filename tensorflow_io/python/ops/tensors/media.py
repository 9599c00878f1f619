"""The audio and video factories of IOTensor."""


class MediaTensors:
    pass
