# Settings for the simulated cell. What is left out is as in mpinets.yaml, except the topics: a
# simulation always uses its own.
format_version: 1

perception:
  calibration: simulated_camera.yaml

policy:
  auto_execute: true  # nothing real can move
  planning_time: 5  # this is wall time, on a computer that also simulates

simulator:
  scene: tabletop.yaml
  calibration: ""  # where the camera really is; empty for where perception believes it is
  camera_bag: ""  # a bag whose first PointCloud2 is sent, over and over, in place of rendered depth
  depth_noise: 0.001  # standard deviation at 1 m; it grows with the square of depth
  max_command_delay: 0.02  # each trajectory reaches the controller up to this late
  lockstep: true  # the world waits for the nodes, so a slow computer only slows it down
  seed: 0  # of the noise and the delays
  # Faults, which can be set while the node runs.
  camera: working  # or silent, or blind
  brakes_on: false  # the arm stays where it is, as after a reflex
