"""The files inside an xlsx workbook: finding the ones that belong to a sheet, and dropping some."""

import posixpath
import zipfile

from lxml import etree

from textcnn.data.output.sheet_xml import Element
from textcnn.errors import DataError

WORKBOOK = "xl/workbook.xml"
_CONTENT_TYPES = "[Content_Types].xml"
_PLAIN = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_WITH_MACROS = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"


class WorkbookParts:
    """A workbook's parts, with the changes to make when they are copied."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.dropped: set[str] = set()
        self.edited: dict[str, Element] = {}  # by the part's name

    def edit(self, name: str) -> Element:
        """The XML of a part. The copy gets whatever is done to it."""
        if name not in self.edited:
            self.edited[name] = self._parsed(name)
        return self.edited[name]

    def sheet_part(self, sheet_name: str) -> str:
        for sheet in self._parsed(WORKBOOK).iterfind("{*}sheets/{*}sheet"):
            if sheet.get("name") == sheet_name:
                link = next(value for key, value in sheet.items() if key.endswith("}id"))
                return self.linked(WORKBOOK, "worksheet")[link]
        raise DataError(f"Cannot find the sheet '{sheet_name}' again. Write .csv instead.")

    def linked(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind, such as `table`, that `part` links to, by the link's id."""
        if _links_of(part) not in self.archive.namelist():
            return {}
        folder = "/" + posixpath.dirname(part)
        return {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target")))[1:]
            for link in self._parsed(_links_of(part))
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def drop(self, kind: str) -> bool:
        """Leave out the workbook's parts of one kind. Says whether it had any."""
        linked = self.linked(WORKBOOK, kind)
        for link_id, part in linked.items():
            links = self.edit(_links_of(WORKBOOK))
            types = self.edit(_CONTENT_TYPES)
            links[:] = [link for link in links if link.get("Id") != link_id]
            types[:] = [entry for entry in types if entry.get("PartName") != f"/{part}"]
            self.dropped |= {part, _links_of(part)}
        return bool(linked)

    def declare(self, *, macros: bool) -> None:
        """Excel refuses a workbook whose declared type does not go with its file's ending."""
        types = self.edit(_CONTENT_TYPES)
        types[:] = [entry for entry in types if entry.get("PartName") != f"/{WORKBOOK}"]
        declared = {"PartName": f"/{WORKBOOK}", "ContentType": _WITH_MACROS if macros else _PLAIN}
        etree.SubElement(types, types.tag.replace("Types", "Override"), declared)

    def _parsed(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
        return etree.fromstring(self.archive.read(name), parser)


def _links_of(part: str) -> str:
    folder, name = posixpath.split(part)
    return f"{folder}/_rels/{name}.rels"
