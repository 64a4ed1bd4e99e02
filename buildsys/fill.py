"""Copy a template, replacing each @NAME@: fill.py TEMPLATE OUTPUT NAME=VALUE..."""

import shutil
import sys
from pathlib import Path

template, output, *assignments = sys.argv[1:]
text = Path(template).read_text()
for assignment in assignments:
    name, _, value = assignment.partition("=")
    text = text.replace(f"@{name}@", value)
Path(output).write_text(text)
shutil.copymode(template, output)
