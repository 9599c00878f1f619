"""Video and the other streams of media files, through FFmpeg."""
