"""The interpreter's exit, while other threads are inside the kernel."""

import subprocess
import sys

SCRIPT = r"""
import threading, time
import tokkit
from tokkit.plugin import Pattern, Split, Whitespace, WordPiece

def work(tok, started):
    while True:
        tok.encode_batch(["a b " * 1000] * 20, threads=2)
        started.set()

class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)  # keeps the interpreter shutting down until the threads ask for the GIL

for splitter in Whitespace(), Split(Pattern(r"(?<=a) "), "removed"):
    tok = tokkit.Tokenizer(tokkit.Spec(WordPiece(["[UNK]"]), splitters=[splitter]))
    started = threading.Event()
    threading.Thread(target=work, args=(tok, started), daemon=True).start()
    assert started.wait(60)
time.slow = Slow()
"""


def test_daemon_threads_that_are_encoding_do_not_abort_the_process():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
