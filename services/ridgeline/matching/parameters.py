"""The tuned numbers of matching. The scoring version is derived from them.

Distances are in pixels, angles in radians, and odds are natural logarithms.
"""

import zlib

REVISION = 4  # raise it when the logic changes codes, scores or the index and no number here does

# Laying out a print
PERIOD_DOUBT = 5.0  # clear cells at which the measured period counts for half, against the usual
CENTRALITY = 0.08  # reliability that a minutia gives up, in rank, per pixel from the middle
NEARBY = 45.0  # the distance within which minutiae crowd one another

# The ridge field of a template that has only minutiae
INFLUENCE = 36.0  # the distance over which a minutia tells the ridges' orientation
IMPUTED_CLARITY = 0.7
USUAL_RELIABILITY = 90  # that another vendor's better minutiae are given

# Two prints' relative size
PERIOD_NOISE = 0.16  # the log ratio of their periods up to which the true sizes are believed,
TRUE_SHARE = 0.7  # and by how much: stretched skin changes the period too

# The odds that two minutiae are one, from their looks
USUAL_DISTANCE = 44  # bits between two codes that speak neither for nor against
LIKENESS = 0.07  # odds for each bit less
USUAL_DESCRIPTOR_DISTANCE = 21  # the same for descriptors
DESCRIPTOR_LIKENESS = 0.35
PAIR_COST = 1.0  # odds against; two sure minutiae make up for it
MOST_CROWDED = 6  # minutiae near one another; more are mostly false, and pair by chance,
CLUTTER = 0.6  # so each further one costs these odds

# Searching for the pose
LEAST_LIKENESS = -1.5  # odds from which a pair may propose a pose
ANCHORS = 40  # pairs whose support is measured
ANCHOR_TRUST = 100.0  # the weight of an anchor's own rotation, against its supporters' places
POSES = 8  # anchors, with different poses, that are grown into alignments,
CONTENDER = 0.35  # if they have this share of the best support
DECISIVE = 45.0  # odds after which no other pose is tried
HOPELESS = 2.0  # odds under which the best alignment is not weighed
REGROWN = 12.0  # odds from which it is grown again, from the other print,
SLACK = 3.0  # with this factor on the variance of the stretch and bend
POSE_TRUST = 100.0  # the spread of pairs at which their fit counts as much as the first pose

# The skin's displacement: the standard deviations of its parts
SHIFT = 10.0  # constant
STRETCH = 0.075  # per pixel from the anchor
BEND = 9.0  # smooth,
BEND_REACH = 150.0  # over this distance

# Growing an alignment
PLACE_ERROR = 2.6  # standard deviation of a minutia's place, each way,
ANGLE_ERROR = 0.13  # and of its direction
TURN_ERROR = 0.01  # error of the predicted direction, per pixel of error in the predicted place
TURN_SHARE = 0.5  # how much a pair corrects directions, against places, which are less noisy
CHANCE_DENSITY = 0.00045  # a stranger's minutiae per square pixel and radian, if the flow agrees
GATE = 20.0  # squared standard deviations beyond which two minutiae never pair
MISS = 0.35  # odds against, for a minutia with no partner
PATIENCE = 2.5  # odds under the best so far at which an alignment is given up,
PATIENCE_GROWTH = 0.3  # and this share of the best besides

# Weighing the evidence
NO_EVIDENCE = -60.0  # odds, when nothing aligns or the alignment gives less
SURE_REACH = 60.0  # the distance from a pair at which the alignment is half trusted
ALONE = 14.0  # the distance from the other print's minutiae at which an unpaired one is half alone
SAME_RIDGE = 1.5  # the distance across the ridges at which a pair half counts as on one ridge
GROUP_REACH = 60.0  # minutiae within this distance
GROUP_ANGLE = 1.0  # and this angle are a group, such as diverging ridges give every finger
CLOSE_DESCRIPTOR = 14  # bits under which two descriptors count again
BENT = 0.03  # the share of the flow that cancels out around a minutia, where it half counts as bent

# Comparing ridge fields. A difference of flow is 1 - cos(2 * angle), which is 0.06 at 10 degrees.
LEAST_CLARITY = 0.05
FIELD_REACH = 120.0  # the distance from a pair at which a sample counts for half
CURVED = 0.2  # the difference to the next cell at which the flow half counts as curved
FLOW_NOISE = 0.02  # the differences between two prints that count half: as a slight one,
CURVE_NOISE = 0.2  # (with this share of the difference to the next cell)
FLOW_AGREES = 0.1  # as agreement,
FLOW_GAP = 0.3  # as a contradiction,
FLOW_CROSSES = 0.7  # and as ridges that cross
PERIOD_GAP = 0.2  # the log ratio of periods beyond which more says nothing

# Evidence that is taken back
FREE_OVERLAP = 15.0  # samples of the ridge field that count with no pair at all,
OVERLAP_PER_PAIR = 8.0  # and for each sure pair
CROSSING = 0.055  # the share of the overlap whose clear ridges cross that halves the evidence;
CONFLICT = 0.6  # the same for the conflict of unpaired minutiae,
RIGID_CONFLICT = 0.06  # and for that if the pairs fit too exactly for skin
EXACT_MISS = 2.0  # the miss at which a pair is half exact
SKIN_EXACTNESS = 0.3  # the pairs' mean exactness up to which they may be skin,
EXACTNESS_SPAN = 0.12  # and how much more makes them rigid
LITTLE_OVERLAP = 10.0  # samples added to the overlap for that share, as a few prove little
UNPAIRED_ALLOWED = 0.4  # sure minutiae left alone, for each sure pair, before they are a conflict
UNPAIRED_CONFLICT = 0.5  # samples in conflict that each further one is worth

# A match that rests on a print's faint minutiae
RESIDUE_SIGN = 0.19  # the sign of a residue that halves the evidence,
RESIDUE_STEEPNESS = 6  # and the power by which more takes the rest
FEW_STRONG, FEW_PAIRS = 1.5, 4.0  # sure pairs added to the strong ones and to all: few prove little
WHOLE_AREA = 200  # clear cells, from which a print should reach its mate's strong part

# Calibration: the least, the usual and the most over which a measure is fitted
COUNTS = (10, 50, 140)  # minutiae
AREAS = (30, 250, 800)  # clear cells

# The score that a print can be relied on to reach with its mate: numbers of sure minutiae, and the
# scores for them. A print of minutiae alone counts them all.
REACH_WITH_DESCRIPTORS = ((4, 15, 20, 30, 60), (0, 60, 90, 130, 200))
REACH_WITH_FIELD = ((6, 14, 21, 30, 60), (0, 60, 90, 115, 140))
REACH_OF_MINUTIAE = ((6, 16, 25, 40, 60), (0, 60, 90, 120, 140))
REACH_OF_AREA = ((0, 115, 145, 300), (0, 60, 90, 200))  # the most, by cells at the usual period

# Filing cylinders in inverted lists
FILED = 40  # leading minutiae of a flat print,
FLAT_COUNT = 64  # which has up to so many; a larger print has as large a share filed
SATURATION = 4.0  # the projection's value beyond which it says no more about the nearest list
BEAM = 0.5  # coarse centroids whose lists a probe minutia considers, for each list that it visits

# Voting
NEAR = 32  # of an entry's 112 bits: the distance from a code, up to which they vote
VOTE_OFFSET, VOTE_POWER = 4, 3  # a vote is (NEAR + offset - bits) ** power
# With descriptors, the distance is half the codes' and all of theirs, less so many bits. Strangers
# then get as many votes as without, so that neither kind of print crowds out the other.
DESCRIBED_OFFSET = 4
FEW = 8  # entries added to a print's count, lest a tiny print lead by luck
OTHER_POSITION_VOTE = 0.5  # what a vote is worth at another position than the stated one

# Checking a pose
CHANCE = 49  # bits between two codes that say nothing
TOLERANCE = 14.0  # how far a pair may lie from where the anchor puts it,
TOLERANCE_GROWTH = 0.24  # and more for each pixel from the anchor
MIN_COSINE = 0.85  # between two pairs' rotations
CHECKED_ANCHORS = 5
LIKENESS_SUPPORT = 0.1  # per squared bit under NEAR, pose or no pose: stretched skin spoils poses
VOTE_SUPPORT = 0.025  # per vote, likewise
NEAR_DESCRIPTOR = 24  # bits between two descriptors; a pair weighs one more for each bit less
ROTATION_SLACK = 12.0  # degrees by which a minutia's direction may be off

# How deep a search goes. For each effort: the lists that a probe minutia visits, the prints that
# are checked among a million, the subjects that are compared at most, and the support under which
# a subject is hopeless, for each point of the threshold between these two.
BUDGETS = {
    "fast": (4, 1000, 3, 7.5),
    "default": (8, 3000, 24, 4.5),
    "thorough": (32, 60_000, 1000, 0.0),
}
HOPELESS_BETWEEN = 40.0, 90.0
MIRROR_LISTS, MIRROR_DEPTH = 0.375, 0.25  # the shares of that budget for the mirror image
USUAL_PROBE = 48  # minutiae; a probe with fewer gets a larger budget in proportion,
SMALL_PROBE = 2.5  # up to so many times
FEWEST_CHECKED = 64
FIRST_CHECKED = 128  # for each probe print; a match among these spares the rest
FEWEST_COMPARED = 3  # in a round, unless they are hopeless
PROMISING = 0.5  # of the threshold: if a subject's best pair scores this, its others are compared,
ALWAYS_FUSED = 2  # as are those of the best so many subjects, whose weak fingers may add up
RIVAL = 0.7  # of a finger's best support, for another pair of that finger to be compared too
SURE_SUPPORT = 1000.0  # more says no more about a finger, so a second finger outweighs it

# Fusing fingers. Scores are in points.
SAME_FINGER = 40.0  # from which two probe prints count as impressions of one finger
KINSHIP = 0.8  # a person's fingers are alike, so each further one counts for this much
OTHER_POSITION_SHARE = 0.1  # of the chance of a false match; the stated positions keep the rest
MIRROR_SHARE = 0.1  # the same for the mirror image
FINGER_MATCHES = 50.0  # from which a finger counts as matched on its own,
FINGER_DIFFERS = 20.0  # and under which two clear prints are different fingers
CLEAR_QUALITY = 40


def digest() -> int:
    """Changes with any value above."""
    values = sorted((name, value) for name, value in globals().items() if name.isupper())
    return zlib.crc32(repr(values).encode())
