/**:
  ros__parameters:
    # A new trajectory starts from the last command, not from the measured state. In spite of the
    # name, feedback stays on with the effort interface.
    open_loop_control: true
