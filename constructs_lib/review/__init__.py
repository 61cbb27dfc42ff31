"""Explains a change to generated output, without Terraform, Node or credentials."""

from typing import TYPE_CHECKING

from constructs_lib.model.exports import lazy_exports

if TYPE_CHECKING:
    from constructs_lib.review.comparison import review
    from constructs_lib.review.formats.json_format import as_json
    from constructs_lib.review.formats.markdown import as_markdown
    from constructs_lib.review.formats.text import as_text
    from constructs_lib.review.picture.mermaid import graph
    from constructs_lib.review.report import Report
else:
    __getattr__ = lazy_exports(
        __name__,
        Report="report",
        as_json="formats.json_format",
        as_markdown="formats.markdown",
        as_text="formats.text",
        graph="picture.mermaid",
        review="comparison",
    )

__all__ = ["Report", "as_json", "as_markdown", "as_text", "graph", "review"]
