"""The tuned numbers of matching. The scoring version is derived from them.

Distances are in pixels, angles in radians, and odds are natural logarithms.
"""

import zlib

REVISION = 3  # raise it when the logic changes codes, scores or the index and no number here does

# Laying out a print
CENTRALITY = 0.08  # reliability that a minutia gives up, in rank, per pixel from the middle
NEARBY = 45.0  # the distance within which minutiae crowd one another

# The ridge field of a template that has only minutiae
INFLUENCE = 36.0  # the distance over which a minutia tells the ridges' orientation
IMPUTED_CLARITY = 0.7
USUAL_RELIABILITY = 90  # that another vendor's better minutiae are given

# The skin's displacement: the standard deviations of its parts
SHIFT = 10.0  # constant
STRETCH = 0.075  # per pixel from the anchor
BEND = 9.0  # smooth,
BEND_REACH = 150.0  # over this distance

# Pairing minutiae
PLACE_ERROR = 2.6  # standard deviation of a minutia's place, each way,
ANGLE_ERROR = 0.13  # and of its direction
TURN_ERROR = 0.01  # error of the predicted direction, per pixel of error in the predicted place
CHANCE_DENSITY = 0.00045  # a stranger's minutiae per square pixel and radian, if the flow agrees
GATE = 20.0  # squared standard deviations beyond which two minutiae never pair
USUAL_DISTANCE = 44  # bits between two codes that speak neither for nor against a pair
LIKENESS = 0.07  # odds for each bit less
MISS = 0.35  # odds against, for a minutia with no partner
PATIENCE = 7.0  # odds under the best so far at which an alignment is given up
MOST_CROWDED = 6  # minutiae near one another; more are mostly false, and pair by chance,
CLUTTER = 0.6  # so each further one costs these odds

# Searching for the pose
ANCHORS = 40  # pairs whose support is measured
POSES = 10  # of them, with different poses, that are grown into alignments
CONTENDER = 0.8  # of the best odds so far, for an alignment to be weighed in full
DECISIVE = 45.0  # odds after which no other pose is tried

# Weighing the evidence
NO_EVIDENCE = -60.0  # odds, when nothing aligns or the alignment gives less
SURE_REACH = 60.0  # the distance from a pair at which the alignment is half trusted


def digest() -> int:
    """Changes with any value above."""
    values = sorted((name, value) for name, value in globals().items() if name.isupper())
    return zlib.crc32(repr(values).encode())
