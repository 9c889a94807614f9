"""Reads the load, clocks and memory of the machine and of a process, from what the kernel and NVML offer."""
