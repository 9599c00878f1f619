"""Image codecs, DICOM, colour spaces and filters."""
