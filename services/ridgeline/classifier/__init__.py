"""The classifier: files in, classified templates and the order of bins out."""
