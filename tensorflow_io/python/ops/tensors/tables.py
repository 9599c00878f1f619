"""The table and array factories of IOTensor."""


class TableTensors:
    pass
