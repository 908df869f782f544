"""Text to blocks with spans, or to diagnostics. No I/O.

Parsing validates everything and keeps only where things are; a value is decoded when someone asks.
"""

from pinman.hcl.document import Block, Diagnostic, Document, Source, decode
from pinman.hcl.evaluate import Absent, NotConstant, Scope
from pinman.hcl.json_syntax import BlockShape, parse_json
from pinman.hcl.parser import parse
from pinman.hcl.values import Expression, argument, arguments

__all__ = [
    "Absent",
    "Block",
    "BlockShape",
    "Diagnostic",
    "Document",
    "Expression",
    "NotConstant",
    "Scope",
    "Source",
    "argument",
    "arguments",
    "decode",
    "parse",
    "parse_json",
]
