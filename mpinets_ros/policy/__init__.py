"""The policy network and its inputs."""
