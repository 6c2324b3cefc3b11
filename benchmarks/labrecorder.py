"""LabRecorderCLI, kept on this machine."""

import os
import subprocess
from contextlib import contextmanager

MACHINE_ONLY = (
    "[ports]\nIPv6 = disable\n[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n[lab]\n"
    "KnownPeers = {127.0.0.1}\n"
)


@contextmanager
def recording(binary, xdf, stream_name):
    (settings := xdf.with_name("lsl_api.cfg")).write_text(MACHINE_ONLY, encoding="utf-8")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command, environment = [binary, xdf, f"name='{stream_name}'"], os.environ | {"LSLAPICFG": str(settings)}
    process = subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **quiet)
    try:
        yield process
    finally:
        process.communicate(b"\n")
