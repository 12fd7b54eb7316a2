"""Pattern classes: classifying a print, filing a subject in a bin, and ordering the bins."""
