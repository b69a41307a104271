# The arm's controller is this file, the robot's and the distribution's together:
#   ros2 run controller_manager spawner panda_arm_controller -p effort.yaml -p panda.yaml -p humble.yaml
/**:
  ros__parameters:
    type: joint_trajectory_controller/JointTrajectoryController
    # On the position interface, the robot faults at the least jump between two messages.
    command_interfaces: [effort]
    state_interfaces: [position, velocity]
    allow_nonzero_velocity_at_trajectory_end: false
