"""Image files and DICOM. Every size is checked in headers.py before a codec sees the file."""
