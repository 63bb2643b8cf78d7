import os
import signal

from hypothesis import HealthCheck, settings

# Before NumPy loads: the suite runs one process a core, and its matrices are small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A run in the background inherits an ignored SIGINT, and the programs that tests interrupt would too.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
