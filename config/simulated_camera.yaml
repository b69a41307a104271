# A calibration: the pose of the camera's optical frame (x right, y down, z forward) in the
# robot's base frame. This one is the simulated camera, which faces the arm from across the table.
format_version: 1
parent_frame: panda_link0
camera_frame: camera_depth_optical_frame  # must be the frame_id of the depth images
position: [1.45, 0.35, 1.15]  # metres
quaternion_xyzw: [0.52801, 0.73257, -0.3485, -0.25119]
