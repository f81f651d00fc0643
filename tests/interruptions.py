"""Stop a step at its Nth write to disk. `killed` and `disk_full` return whether it got that far."""

import errno
import os
from contextlib import suppress
from itertools import count


def fail_at(monkeypatch, names, moment, fail):
    calls = count()
    for name in names:
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, real=real, **k: fail() if next(calls) == moment else real(*a, **k))


def killed(monkeypatch, moment, step):
    if (child := os.fork()) == 0:
        fail_at(monkeypatch, ("fsync", "replace", "rename", "unlink"), moment, lambda: os._exit(9))
        try:
            step()
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def disk_full(monkeypatch, moment, step):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    with suppress(OSError), monkeypatch.context() as patch:
        fail_at(patch, ("fsync",), moment, full)
        step()
        return False
    return True
