# Franka's gains, which the simulator has too. The robot itself adds gravity and friction.
/**:
  ros__parameters:
    joints:
      - panda_joint1
      - panda_joint2
      - panda_joint3
      - panda_joint4
      - panda_joint5
      - panda_joint6
      - panda_joint7
    gains:
      panda_joint1: {p: 600.0, d: 30.0}
      panda_joint2: {p: 600.0, d: 30.0}
      panda_joint3: {p: 600.0, d: 30.0}
      panda_joint4: {p: 600.0, d: 30.0}
      panda_joint5: {p: 250.0, d: 10.0}
      panda_joint6: {p: 150.0, d: 10.0}
      panda_joint7: {p: 50.0, d: 5.0}
