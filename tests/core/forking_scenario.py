"""Forks while other threads use tokkit for the first time, and prints what became of each child.

Run as `python forking_scenario.py JOBS.json SEED FORKS`.
"""

import gc
import json
import os
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from pathlib import Path

import tokkit

HANG_SECONDS = 60


def use(job):
    tok = tokkit.load(job["path"], backend=job["backend"])
    texts, ids = job["texts"], job["ids"]
    assert tok.encode(texts[0]) == ids[0]
    assert tok.decode_batch(ids) == job["decoded"]
    assert tok.encode_batch(texts, threads=2) == ids
    assert tok.encode_flat(texts)[0].tolist() == [id for row in ids for id in row]
    assert tok.sample(texts[0], seed=1, **job["sampling"]) == job["sampled"]


def keep_using(job, has_finished_once, stop):
    while not stop.is_set():
        use(job)
        has_finished_once.set()


def be_child(jobs):
    signal.alarm(HANG_SECONDS)
    try:
        assert gc.isenabled()
        for job in jobs:
            use(job)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main(jobs, chooser, forks):
    warnings.simplefilter("ignore")
    sys.setswitchinterval(0.0005)
    stop, finished = threading.Event(), [threading.Event() for _ in jobs]
    threads = [
        threading.Thread(target=keep_using, args=(job, event, stop))
        for job, event in zip(jobs, finished, strict=True)
    ]
    for thread in threads:
        thread.start()
    # The children wait for the last fork, which leaves the cores to the threads until then.
    go, children = os.pipe(), []
    for number in range(forks):
        if number == forks * 3 // 4:  # the rest catch threads whose first-time work is done
            for event in finished:
                event.wait(HANG_SECONDS)
        time.sleep(chooser.uniform(0, 0.02))
        tried = [chooser.choice(jobs)]
        if (child := os.fork()) == 0:
            os.read(go[0], 1)
            be_child(tried)
        children.append(child)
    stop.set()
    for thread in threads:
        thread.join()
    os.write(go[1], bytes(forks))
    codes = [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children]
    print(json.dumps([{0: "ok", -signal.SIGALRM: "hung"}.get(code, "failed") for code in codes]))


if __name__ == "__main__":
    path, seed, forks = sys.argv[1:]
    main(json.loads(Path(path).read_text()), random.Random(int(seed)), int(forks))
