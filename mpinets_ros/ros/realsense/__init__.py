"""The driver for RealSense cameras. The SDK is passed in or imported late: it is optional."""
