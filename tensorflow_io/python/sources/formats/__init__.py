"""One module for each file format. They are listed in files/detection.py."""
