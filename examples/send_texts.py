"""Post each text of a file to a server, as an application would: send_texts.py DATA URL"""

import json
import sys
import urllib.request
from collections import Counter
from pathlib import Path

from textcnn.data.reader import open_table
from textcnn.data.source import Source
from textcnn.http.keys import key_header


def decision(url: str, instance: dict[str, str]) -> str:
    body = json.dumps({"instances": [instance]}).encode()
    request = urllib.request.Request(
        url, body, {"Content-Type": "application/json", **key_header()}
    )
    with urllib.request.urlopen(request, timeout=30) as response:
        return str(json.load(response)["predictions"][0]["decision"])


if __name__ == "__main__":
    route = f"{sys.argv[2]}/v1/models/textcnn:predict"
    decisions = Counter[str]()
    with open_table(Source(Path(sys.argv[1])), need_label=False) as opened:
        for row in opened.table.rows:
            instance = {"text": opened.text_of(row)}
            if "id" in opened.table.columns:
                instance["id"] = str(row.cells[opened.table.columns.index("id")])
            decisions[decision(route, instance)] += 1
    print(dict(decisions))
