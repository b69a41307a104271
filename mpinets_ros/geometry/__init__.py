"""Poses, primitive shapes and indexes of point clouds."""
