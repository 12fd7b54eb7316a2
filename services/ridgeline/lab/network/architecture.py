"""The extraction network: a small U-Net that works on blocks of 4 x 4 pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeline.extraction.maps import CHANNELS, STRIDE

WIDTHS = (32, 64, 112, 144)  # channels at strides 4, 8, 16 and 32


def convolution(
    before: int, after: int, size: int = 3, stride: int = 1, padding: int | None = None
) -> nn.Sequential:
    padding = size // 2 if padding is None else padding
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, padding, bias=False), nn.BatchNorm2d(after)
    )


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width), convolution(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.second(torch.relu(self.first(x))) + x)


def _bottom(width: int) -> nn.Sequential:
    """Two blocks, so that the network sees the finger from a ghost that lies beside it."""
    return nn.Sequential(_Residual(width), _Residual(width))


class _Level(nn.Module):
    """Works at one scale, with what the coarser scales make of the neighbourhood added in."""

    def __init__(self, widths: tuple[int, ...], before: int, after: int) -> None:
        super().__init__()
        width, coarser = widths[:2]
        self.before = nn.Sequential(*(_Residual(width) for _ in range(before)))
        self.context = nn.Sequential(
            convolution(width, coarser, stride=2),
            nn.ReLU(),
            _Level(widths[1:], 1, 1) if len(widths) > 2 else _bottom(coarser),
            convolution(coarser, width, 1),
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
        self.tone = convolution(2, width, 1)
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
        x = self.body(torch.relu(x).contiguous(memory_format=torch.channels_last))
        return self.head(x)


def _local_mean(plane: Tensor) -> Tensor:
    # Rows first, which onnxruntime does several times as fast as it pools squares.
    rows = plane.reshape(plane.shape[0], -1, STRIDE, plane.shape[3]).mean(2)[:, None]
    blocks = functional.avg_pool2d(rows, (1, STRIDE))
    return functional.avg_pool2d(blocks, 3, 1, 1, count_include_pad=False)
