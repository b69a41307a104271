/**:
  ros__parameters:
    # A new trajectory starts from the last command, not from the measured state.
    interpolate_from_desired_state: true
