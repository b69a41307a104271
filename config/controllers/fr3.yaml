# Franka's gains, which the simulator has too. The robot itself adds gravity and friction.
/**:
  ros__parameters:
    joints:
      - fr3_joint1
      - fr3_joint2
      - fr3_joint3
      - fr3_joint4
      - fr3_joint5
      - fr3_joint6
      - fr3_joint7
    gains:
      fr3_joint1: {p: 600.0, d: 30.0}
      fr3_joint2: {p: 600.0, d: 30.0}
      fr3_joint3: {p: 600.0, d: 30.0}
      fr3_joint4: {p: 600.0, d: 30.0}
      fr3_joint5: {p: 250.0, d: 10.0}
      fr3_joint6: {p: 150.0, d: 10.0}
      fr3_joint7: {p: 50.0, d: 5.0}
