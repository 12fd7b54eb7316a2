"""Training pattern classifiers, and measuring what binning saves."""
