"""What the launch files start. Nothing here needs `launch` itself."""
