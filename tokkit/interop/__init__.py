"""What tokkit knows of other libraries, where more than one plugin needs it."""
