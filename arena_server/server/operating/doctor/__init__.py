"""`arena doctor`: each line is something that was tried. Nothing is created or mended, and no secret is shown."""
