"""Stubs generated from protos/ridgeline/v1 by `make protos`."""
