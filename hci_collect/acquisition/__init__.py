"""Devices, each kind in one module behind `device.Device`, and the process that records them."""
