"""Fits the matcher: the codes, the weights of the evidence, and the calibration."""
