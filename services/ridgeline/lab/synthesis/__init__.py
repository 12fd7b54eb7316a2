"""Synthetic fingers: images for demos, tests and training, and templates for large galleries."""

from ridgeline.lab.synthesis.finger import Finger

__all__ = ["Finger"]
