"""Makes workbooks and zips. A cell that starts with = is a formula that has no saved result."""

import io
import zipfile
from datetime import date, time, timedelta

import openpyxl
import xlwt

_NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [
        *((name, name) for name in ("office", "table", "text", "style")),
        ("number", "datastyle"),
    ]
)
_ODS_STYLES = """<office:automatic-styles>
    <number:time-style style:name="elapsed" number:truncate-on-overflow="false"/>
    <style:style style:name="duration" style:data-style-name="elapsed"/>
    <style:style style:name="hidden"><style:table-properties table:display="false"/></style:style>
</office:automatic-styles>"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(**sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        sheet.visibility = int(name == "hidden")
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if cell == "#DIV/0!":
                    sheet.row(row).set_cell_error(column, cell)
                elif cell is not None:
                    sheet.write(row, column, *_xls_cell(cell))
    book.save(file := io.BytesIO())
    return file.getvalue()


def _xls_cell(cell):
    if isinstance(cell, timedelta):
        return cell / timedelta(days=1), xlwt.easyxf(num_format_str="[h]:mm:ss")
    if isinstance(cell, date | time):
        form = "hh:mm" if isinstance(cell, time) else "yyyy-mm-dd hh:mm"
        return cell, xlwt.easyxf(num_format_str=form)
    return (xlwt.Formula(cell[1:]) if str(cell).startswith("=") else cell,)


def ods(**sheets):
    """A row may also be given as its XML."""
    tables = "".join(
        f'<table:table table:name="{name}" table:style-name="{name}">'
        f"{''.join(map(_ods_row, rows))}</table:table>"
        for name, rows in sheets.items()
    )
    content = (
        f"<office:document-content {_NAMESPACES} "
        'xmlns:calc="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">'
        f"{_ODS_STYLES}<office:body><office:spreadsheet>{tables}</office:spreadsheet>"
        "</office:body></office:document-content>"
    )
    return zipped({"META-INF/manifest.xml": "<manifest/>", "content.xml": content})


def _ods_row(row):
    if isinstance(row, str):
        return row
    return f"<table:table-row>{''.join(map(_ods_cell, row))}</table:table-row>"


def _ods_cell(cell):
    def typed(kind, attribute, value, more=""):
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}" {more}/>'

    match cell:
        case None:
            return "<table:table-cell/>"
        case "#DIV/0!":
            return typed("string", "string-value", "", 'calc:value-type="error"')
        case bool():
            return typed("boolean", "boolean-value", str(cell).lower())
        case int() | float():
            return typed("float", "value", cell)
        case date():
            return typed("date", "date-value", cell.isoformat())
        case time():
            return typed("time", "time-value", f"PT{cell:%HH%MM%SS}")
        case timedelta():
            span = f"PT{cell.total_seconds():.0f}S"
            return typed("time", "time-value", span, 'table:style-name="duration"')
    if cell.startswith("="):
        return f'<table:table-cell table:formula="of:{cell}"/>'
    return f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>"
