"""PostScript, which Ghostscript turns into PDF where it is installed."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from pipelines.convert import pdf
from pipelines.convert.options import ConvertOptions
from pipelines.document import ConversionError, Document, Source

# PostScript is a program: SAFER keeps it from running commands and from the user's files.
_ARGUMENTS = ["-dSAFER", "-dBATCH", "-dNOPAUSE", "-dQUIET", "-sDEVICE=pdfwrite"]
# Ghostscript ends before the worker's own limit, so that its folder is cleared away.
_SHARE_OF_TIMEOUT = 0.8


def convert(source: Source, options: ConvertOptions) -> Document:
    ghostscript = shutil.which("gs")
    if ghostscript is None:
        raise ConversionError("PostScript needs Ghostscript: install it, then run `reconvert`")
    with tempfile.TemporaryDirectory(prefix="freshdex-") as folder:
        Path(folder, "in.ps").write_bytes(source.body)
        try:
            subprocess.run(
                [ghostscript, *_ARGUMENTS, "-sOutputFile=out.pdf", "in.ps"],
                cwd=folder,
                env={"TMPDIR": folder},  # SAFER leaves the temporary folder open to it
                stdin=subprocess.DEVNULL,
                timeout=options.timeout * _SHARE_OF_TIMEOUT,
                check=True,
            )
        except subprocess.TimeoutExpired as error:
            raise ConversionError("Ghostscript ran out of time (CONVERT_TIMEOUT)") from error
        except subprocess.CalledProcessError as error:
            raise ConversionError("Ghostscript can't read it") from error
        document = pdf.convert(replace(source, body=Path(folder, "out.pdf").read_bytes()), options)
    # The PDF's date is today's, which says nothing about the document.
    return replace(document, date=None)
