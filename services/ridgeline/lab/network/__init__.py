"""Trains the extraction network. Only `samples`, `targets` and `views` work without PyTorch."""
