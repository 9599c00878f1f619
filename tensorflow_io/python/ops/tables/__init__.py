"""Tables as datasets: `tfio.read`, `tfio.write` and `tensorflow_io.arrow`."""
