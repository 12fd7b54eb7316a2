"""Runs the extraction network, and the one that describes the image around each minutia."""

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from ridgeline.extraction import maps
from ridgeline.model import Model
from ridgeline.template import DESCRIPTOR, Pixels


class Network:
    """Safe to share between threads. Each call uses one core, with the GIL released."""

    def __init__(self, model: Model) -> None:
        section = model["extraction"]
        self._reader = _session(section["network"])
        self._describer = _session(section["descriptor"]) if "descriptor" in section else None

    def read(self, pixels: Pixels) -> NDArray[np.float32]:
        """The channels that `maps` describes, for the `padded` pixels."""
        (said,) = self._reader.run(None, {"pixels": padded(pixels).astype(np.float32)[None, None]})
        return np.asarray(said[0])

    def describe(
        self, said: NDArray[np.float32], poses: NDArray[np.float64]
    ) -> NDArray[np.uint64] | None:
        """A descriptor for each row of x, y and angle, if the model has a network for that."""
        if self._describer is None:
            return None
        if not len(poses):
            return np.empty(0, DESCRIPTOR)
        size = maps.STRIDE * np.array(said.shape[:0:-1], np.float32)
        inputs = {"maps": said[None], "minutiae": poses.astype(np.float32)[None], "size": size}
        (values,) = self._describer.run(None, inputs)
        return np.packbits(values > 0).view(DESCRIPTOR)


def padded(pixels: Pixels, grey: int = 255) -> Pixels:
    """With this grey below and to the right, up to a size that the network takes."""
    below, right = (-side % maps.PADDING for side in pixels.shape)
    whole = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT, value=[grey])
    return np.asarray(whole, np.uint8)


def _session(graph: NDArray[np.uint8]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every size of image
    return onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
