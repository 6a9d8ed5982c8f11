"""Write rows as the programs that people use would."""

import csv
import io
import json
import tarfile
import zipfile

import docx
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0f' * 32}\nsize 5120\n"


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_records(rows):
    header, *body = rows
    return [dict(zip(header, row, strict=True)) for row in body]


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def parquet(records):
    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), buffer)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def pdf(*pages, password=None):
    """Each page is a list of lines, or None for a picture."""

    def named(**items):
        return DictionaryObject(
            {
                NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
                for key, value in items.items()
            }
        )

    writer, buffer = PdfWriter(), io.BytesIO()
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), ContentStream(None, writer)
        font = named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica", Encoding="/WinAnsiEncoding")
        page[NameObject("/Resources")] = named(Font=named(F1=font))
        shown = "".join(f"<{line.encode('cp1252').hex()}> Tj T* " for line in lines or ())
        picture = b"q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \x80 EI Q"
        content.set_data(picture if lines is None else f"BT /F1 10 Tf 12 TL 50 750 Td {shown}ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(buffer)
    return buffer.getvalue()


def word(*paragraphs, body=""):
    """`body` is XML, for what python-docx cannot write."""
    document, buffer = docx.Document(), io.BytesIO()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.element.body.extend(docx.oxml.parse_xml(f"<w:body {docx.oxml.ns.nsdecls('w')}>{body}</w:body>"))
    document.save(buffer)
    return buffer.getvalue()


def repacked(package, member, change):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return zipped(members | {member: change(members[member])})


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(_bytes(content))
            archive.addfile(member, io.BytesIO(_bytes(content)))
    return buffer.getvalue()


def write(path, content):
    """A dict is a folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        for name, inner in content.items():
            write(path / name, inner)
    else:
        path.write_bytes(_bytes(content))
    return path


def _bytes(content):
    return content.encode() if isinstance(content, str) else content
