"""Post each text of a file to a server, as an application would: send_texts.py DATA URL"""

import json
import sys
import urllib.request
from collections import Counter
from pathlib import Path

from textcnn.data.reader import open_table
from textcnn.data.source import Source


def decision(url: str, text: str) -> str:
    body = json.dumps({"instances": [text]}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=30) as response:
        return str(json.load(response)["predictions"][0]["decision"])


if __name__ == "__main__":
    with open_table(Source(Path(sys.argv[1])), need_label=False) as opened:
        route = f"{sys.argv[2]}/v1/models/textcnn:predict"
        print(dict(Counter(decision(route, opened.text_of(row)) for row in opened.table.rows)))
