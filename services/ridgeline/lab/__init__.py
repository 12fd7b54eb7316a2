"""Synthesis, data sets, training, evaluation and reports."""
