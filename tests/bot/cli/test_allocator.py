import platform
import subprocess
import sys

import pytest

# In place of a command, it says its name, and the kB left with threads that freed all they took.
PROGRAM = """
import ctypes, os, threading
from pathlib import Path
import bot.cli.app as app

class Usage(ctypes.Structure):
    _fields_ = [("before", ctypes.c_int * 7), ("taken", ctypes.c_int), ("after", ctypes.c_int * 2)]

libc = ctypes.CDLL(None)
libc.mallinfo.restype = Usage
meet = threading.Barrier(21)

def work():
    meet.wait()
    meet.wait()
    [bytes(size) for size in range(520, 990, 2)]
    meet.wait()
    meet.wait()

def serve(*_, **__):
    for _ in range(20):
        threading.Thread(target=work).start()
    meet.wait()
    before = libc.mallinfo().taken
    meet.wait()
    meet.wait()
    print(Path("/proc/self/comm").read_text().strip(), (libc.mallinfo().taken - before) // 1000)
    print(os.environ.get("GLIBC_TUNABLES"))
    meet.wait()

app.build_app = lambda names: serve
app.main()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators keep no such cache")
def test_the_threads_of_a_server_keep_nothing_that_they_freed(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIBC_TUNABLES", own := "glibc.malloc.perturb=0")
    script = tmp_path / "keystone"
    script.write_text(f"#!{sys.executable}{PROGRAM}")
    script.chmod(0o700)

    def run(command):
        return subprocess.check_output([script, command], text=True, timeout=60).split()

    name, kept, tunables = run("serve")
    assert (name, tunables.split(":")[-1]) == ("keystone", own)
    assert int(kept) < 100
    assert int(run("ask")[1]) > 2000
