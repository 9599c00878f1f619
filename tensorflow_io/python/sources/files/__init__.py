"""What all file formats share: listing, compression, text, and the one table source."""
