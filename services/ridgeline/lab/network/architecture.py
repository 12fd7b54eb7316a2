"""The extraction network: a small U-Net that works on blocks of 4 x 4 pixels."""

import io
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeline.extraction.maps import CHANNELS, STRIDE
from ridgeline.model import Section

WIDTHS = (32, 64, 96, 128)  # channels at strides 4, 8, 16 and 32


def _convolution(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, (size - 1) // 2, bias=False), nn.BatchNorm2d(after)
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _convolution(width, width), _convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + x)


class _Level(nn.Module):
    """Works at one scale, with what the coarser scales make of the neighbourhood added in."""

    def __init__(self, widths: tuple[int, ...], before: int, after: int) -> None:
        super().__init__()
        width, coarser = widths[:2]
        self.before = nn.Sequential(*(_Residual(width) for _ in range(before)))
        self.context = nn.Sequential(
            _convolution(width, coarser, stride=2),
            nn.ReLU(),
            _Level(widths[1:], 1, 1) if len(widths) > 2 else _Residual(coarser),
            _convolution(coarser, width, 1),
            nn.Upsample(scale_factor=2),
        )
        self.after = nn.Sequential(*(_Residual(width) for _ in range(after)))

    def forward(self, x: Tensor) -> Tensor:
        x = self.before(x)
        return self.after(torch.relu(x + self.context(x)))


class RidgeNetwork(nn.Module):
    """From grey levels, 0-255, to the channels that `extraction.maps` describes."""

    def __init__(self) -> None:
        super().__init__()
        width = WIDTHS[0]
        self.kernels = nn.Parameter(torch.randn(width, 1, 8, 8) * 0.1)
        self.tone = _convolution(2, width, 1)
        self.body = _Level(WIDTHS, 1, 2)
        self.head = nn.Conv2d(width, CHANNELS, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            grey = pixels / 255 - 0.5
            mean = _local_mean(grey)
            spread = torch.sqrt(torch.relu(_local_mean(grey * grey) - mean * mean) + 1e-4)
            # Kernels without a mean, over the local spread: blind to brightness and contrast.
            kernels = self.kernels - self.kernels.mean((2, 3), keepdim=True)
            x = functional.conv2d(grey, kernels, stride=STRIDE, padding=2) / spread
        x = x + self.tone(torch.cat([mean, spread.log()], 1))
        return self.head(self.body(torch.relu(x)))


def _local_mean(plane: Tensor) -> Tensor:
    blocks = functional.avg_pool2d(plane, STRIDE)
    return functional.avg_pool2d(blocks, 3, 1, 1, count_include_pad=False)


def export(network: RidgeNetwork) -> Section:
    """The model section: an ONNX graph, as bytes, with its weights rounded to half precision."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(1, 1, 64, 64),),
            file,  # type: ignore[arg-type]
            input_names=["pixels"],
            dynamic_axes={"pixels": {2: "rows", 3: "columns"}},
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        rounded = onnx.numpy_helper.to_array(tensor).astype(np.float16).astype(np.float32)
        tensor.CopyFrom(onnx.numpy_helper.from_array(rounded, tensor.name))
    return {"network": np.frombuffer(model.SerializeToString(), np.uint8)}
