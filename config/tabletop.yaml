# The simulated cell, in the base frame, in metres. Perception is never told any of it.
format_version: 1
start: [0, -0.785398, 0, -2.356194, 0, 1.570796, 0.785398]  # joint positions
finger: 0.04

# A box has `size`; a cylinder has `radius` and `height`. Either may have `quaternion_xyzw`.
solids:
  floor: {center: [0, 0, -0.8], size: [12, 12, 0.1], color: [0.55, 0.57, 0.6]}
  wall: {center: [-1.6, 0, 0.75], size: [0.1, 12, 3], color: [0.8, 0.82, 0.85]}
  table: {center: [0.35, 0, -0.025], size: [1.2, 1.5, 0.05], color: [0.76, 0.65, 0.5]}
  carton: {center: [0.56, 0, 0.15], size: [0.24, 0.1, 0.3], color: [0.3, 0.5, 0.75]}
  bottle: {center: [0.72, -0.2, 0.11], radius: 0.04, height: 0.22, color: [0.3, 0.6, 0.4]}
  mug: {center: [0.72, 0.42, 0.05], radius: 0.045, height: 0.1, color: [0.85, 0.75, 0.3]}
  crate: {center: [0.2, -0.56, 0.08], size: [0.3, 0.22, 0.16], color: [0.55, 0.45, 0.65]}
  # With a `mass`, in kg, a solid is loose: it falls, and the hand can pick it up.
  # With a `speed`, in m/s, a solid goes wherever /mpinets_sim/move sends it.
  intruder: {center: [0.9, 0, 0.55], size: [0.12, 0.12, 0.12], color: [0.9, 0.35, 0.2], speed: 0.5}
