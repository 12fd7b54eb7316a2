"""Trains the extraction network. Everything here but `samples` needs the `train` extra."""
