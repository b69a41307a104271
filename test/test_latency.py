"""The latency benchmark's bookkeeping. How fast the nodes are is for the benchmark to say."""

import numpy as np

from mpinets_ros.ros.latency.timings import Timeline, microseconds
from mpinets_ros.ros.messages import header, seconds


def test_a_command_is_credited_to_the_frame_that_it_was_made_from():
    """Frame 1 is skipped, 2 is answered after 3 was sent, and 3 leads to no command."""
    timeline = Timeline(
        frames=[(k, 10.0 * k, 10.0 * k + 1) for k in range(5)],
        clouds={0: 4, 2: 26, 3: 32, 4: 44},
        answers=[(0, 8), (2, 34), (3, 37), (4, 48)],
        commands=[(2, 2.5), (7, 7.5), (33, 33.5), (47, 47.5)],  # the first was a stop's
        joint_states=list(range(50)),
    )
    timings = timeline.between(0, 40)
    np.testing.assert_array_equal(timings.stages, [[1, 3, 3, 0.5], [1, 5, 7, 0.5]])
    assert timings[1:] == (4, 1, 40, 40)


def test_a_stamp_is_still_known_after_the_nodes_have_held_it_as_a_float():
    stamp = header(1.8e9).stamp
    for stamp.nanosec in range(0, 10**9, 999_000):
        held = header(seconds(stamp)).stamp
        assert microseconds(held.sec, held.nanosec) == microseconds(stamp.sec, stamp.nanosec)
