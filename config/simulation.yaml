# Settings for the simulated cell. What is left out is as in mpinets.yaml, except the topics: a
# simulation always uses its own.
format_version: 1

perception:
  calibration: simulated_camera.yaml

policy:
  auto_execute: true  # nothing real can move
  unseen_space: free
  planning_time: 5  # this is wall time, on a computer that also simulates

simulator:
  scene: tabletop.yaml
  calibration: ""  # where the camera really is; empty for where perception believes it is
  cameras: {}  # the same for any of perception.cameras, as NAME: {calibration: FILE}
  camera_bag: ""  # a bag whose first PointCloud2 is sent, over and over, in place of rendered depth
  depth_noise: 0.001  # standard deviation at 1 m; it grows with the square of depth
  camera_lag: 0  # each frame arrives this long after its stamp, rounded up to 11 ms
  max_command_delay: 0.02  # each trajectory reaches the controller up to this late
  real_time: true  # false lets a run in lockstep go as fast as the computer can
  recording: ""  # a new folder, for a bag of the sensors and the goals
  seed: 0  # of the noise and the delays
  # These can be set while the node runs.
  lockstep: true  # the world waits for the nodes, so a slow computer only slows it down
  camera: working  # or silent; blind, all zeros; corrupt, NaN in a random share of the pixels
  joint_states: working  # or corrupt, NaN for a random joint
  clock_offset: 0  # added to /clock and to every stamp, so a change is a jump
  brakes_on: false  # the arm stays where it is, as after a reflex
