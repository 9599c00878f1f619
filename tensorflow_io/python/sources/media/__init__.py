"""Audio and video through FFmpeg, and what the native audio kernels ask of Python."""
