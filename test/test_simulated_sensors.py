"""What the simulator publishes and records, without its node."""

from contextlib import closing

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from mpinets_ros.formats.calibration import write_calibration
from mpinets_ros.formats.schema import nested
from mpinets_ros.formats.settings.simulator import SimulatorSettings
from mpinets_ros.geometry.pose import Pose
from mpinets_ros.ros import isolation
from mpinets_ros.ros.recorder import Recorder
from mpinets_ros.ros.simulated_graph import simulation_graph
from mpinets_ros.ros.simulated_sensors import SimulatedSensors


def sensors_of(config):
    with closing(isolation.Isolation()) as isolated:
        nodes = simulation_graph(config, isolated).nodes
    given = nested(nodes["simulator"])
    own = {key: given[key] for key in SimulatorSettings.model_fields if key in given}
    settings = SimulatorSettings(**own)
    return SimulatedSensors(config.robot, config.cell, settings), settings, nodes["perception"]


def next_frame(sensors, settings):
    sensors.capture(settings)
    while not (frame := sensors.arrived()):
        sensors.cell.advance(1)
    return frame


def test_a_further_camera_rides_on_the_wrist_under_simulated_names(simulation_config, tmp_path):
    write_calibration(tmp_path / "c", "panda_hand_tcp", "wrist", Pose([0, 0.3, 0], [0, 0, 0, 1]))
    wrist = {"calibration": str(tmp_path / "c"), "depth_topic": "/real"}
    config = simulation_config.changed(perception={"cameras": {"wrist": wrist}})
    sensors, settings, perception = sensors_of(config)
    messages = next_frame(sensors, settings).messages
    image = messages[perception["cameras.wrist.depth_topic"]]
    assert list(messages)[-1] == isolation.DEPTH_TOPIC and image.header.frame_id == "wrist"
    assert all(topic.startswith("/mpinets_sim/") for topic in messages)
    depth = np.frombuffer(image.data, np.uint16).reshape(480, 640)
    assert np.median(depth[230:250, 310:330]) == 487  # the TCP's height over the table


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"perception": {"calibration": "tf"}}, "no TF"),
        ({"simulator": {"cameras": {"top": {"calibration": "x"}}}}, "names top"),
    ],
)
def test_a_camera_that_cannot_be_placed_is_refused(simulation_config, changes, words):
    with pytest.raises(ValueError, match=words):
        sensors_of(simulation_config.changed(**changes))


def test_frames_lag_their_stamps_and_corrupt_data_has_nan(simulation_config):
    faults = {"camera_lag": 0.05, "camera": "corrupt", "joint_states": "corrupt"}
    sensors, settings, _ = sensors_of(simulation_config.changed(simulator=faults))
    frame = next_frame(sensors, settings)
    assert sensors.cell.time - frame.stamp == pytest.approx(0.05, abs=0.0011)
    assert np.isnan(np.frombuffer(frame.messages[isolation.DEPTH_TOPIC].data, np.float32)).any()
    assert np.isnan(sensors.joint_state(settings).position).sum() == 1


def test_a_recording_holds_the_calibration_and_is_never_overwritten(simulation_config, tmp_path):
    sensors, settings, _ = sensors_of(simulation_config)
    sent = next_frame(sensors, settings).messages
    with closing(Recorder(tmp_path / "bag", sensors.mounts.values(), "panda_")) as recorder:
        for topic, message in sent.items():
            recorder.write(1.0, topic, message)
    with pytest.raises(ValueError, match="exists"):
        Recorder(tmp_path / "bag", [], "panda_")
    with AnyReader([tmp_path / "bag"]) as bag:
        read = {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages()}
    assert read[isolation.DEPTH_TOPIC].data.tobytes() == sent[isolation.DEPTH_TOPIC].data.tobytes()
    (mount,) = read["/tf_static"].transforms
    assert mount.header.frame_id == "panda_link0" and mount.transform.translation.x == 1.45
