"""Opens audio and video files as rows."""
