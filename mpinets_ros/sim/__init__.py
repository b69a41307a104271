"""A Panda, its controller and a depth camera in MuJoCo."""
