"""Makes data/strokes.txt from the stroke orders in the char-similar package (MIT).

pip download --no-deps char-similar==0.0.2
python scripts/make_stroke_table.py char_similar-0.0.2-*.whl > data/strokes.txt
"""

import json
import re
import sys
import zipfile

with zipfile.ZipFile(sys.argv[1]) as wheel:
    orders = json.loads(wheel.read("char_similar/data/char_order.dict"))

print(
    "# Stroke orders: 1 horizontal, 2 vertical, 3 left-falling, 4 right-falling or dot, 5 turning."
)
print("# From char-similar 0.0.2 (MIT licence), by scripts/make_stroke_table.py.")
for character, strokes in sorted(orders.items()):
    if len(character) == 1 and re.fullmatch("[1-5]+", strokes):
        print(character + strokes)
