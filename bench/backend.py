"""What the kernel knows of a connection's backend."""

import os
import re
from pathlib import Path

from server import Connection


def cpu_seconds(connection: Connection) -> float:
    fields = Path(f"/proc/{connection.info.backend_pid}/stat").read_text().split(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def private_kilobytes(connection: Connection) -> int:
    status = Path(f"/proc/{connection.info.backend_pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0])
