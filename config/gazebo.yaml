# Settings for the Gazebo world in tabletop.sdf. What is left out is as in mpinets.yaml, except the
# topics: a simulation always uses its own.
format_version: 1

perception:
  calibration: simulated_camera.yaml

policy:
  unseen_space: free
  mode: closed_loop
  auto_execute: true  # nothing real can move
  planning_time: 5  # this is wall time, on a computer that also simulates
