"""What the extraction network says about each block of STRIDE x STRIDE pixels."""

STRIDE = 4
MIDDLE = (STRIDE - 1) / 2  # pixels from a block's first to its centre
PADDING = 32  # the network takes images whose sides are multiples of this
REACH = 6.0  # pixels from a block's centre within which it reports a minutia

PRESENCE = 0  # log-odds that a minutia is within REACH
OFFSET = slice(1, 3)  # to that minutia, right and up, in units of REACH
DIRECTION = slice(3, 5)  # its cosine and sine
ENDING = 5  # log-odds that it is an ending
ORIENTATION = slice(6, 8)  # cosine and sine of twice the ridges' angle
PERIOD = 8  # logarithm of the ridge period over template.USUAL_PERIOD
MASK = 9  # log-odds that the block is part of the print
RIDGES = slice(10, 26)  # the enhanced pixels: 1 on a ridge, -1 in a valley, 0 where unsure
FEATURES = slice(26, 32)  # whatever helps the descriptor to tell minutiae apart
CHANNELS = 32
