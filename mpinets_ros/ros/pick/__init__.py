"""A can is found in the cloud, picked up, carried over an obstacle and set down."""
