"""Hands its pipes to a fresh fork of sdk.py, and lives as long as that does."""

import socket
import sys

with socket.socket(socket.AF_UNIX) as line:
    line.connect(sys.argv[1])
    socket.send_fds(line, [sys.argv[2].encode()], [0, 1, 2])
    line.recv(1)
