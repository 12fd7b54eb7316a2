"""Synthetic fingers: images for demos, tests and training, and templates for large galleries."""

from ridgeline.lab.synthesis.finger import Finger
from ridgeline.lab.synthesis.gallery import synthetic_subjects

__all__ = ["Finger", "synthetic_subjects"]
