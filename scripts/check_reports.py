#!/usr/bin/env python3
"""Checks that reports work for their readers: in a two-column LaTeX article, in Chromium, and in print.

Usage: check_reports.py RESULTS_DIRECTORY [WORK_DIRECTORY]

RESULTS_DIRECTORY contains several results directories and their index page. If WORK_DIRECTORY is given, the article and
the printed pages are kept there.
"""

import json
import re
import subprocess
import sys
import tempfile
from functools import cache
from html import unescape
from pathlib import Path
from urllib.parse import unquote

# Widths in CSS pixels. That of an A4 page excludes its margins.
A4_TEXT_WIDTH = 688
PHONE_WIDTH = 390

# Reports contain no JavaScript, so this page loads one in an iframe and writes its layout errors to <pre> as JSON.
LAYOUT_TEST_PAGE = """<iframe src="%s" style="width: %dpx; height: 800px; border: 0"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document;
  const isPrint = %s;
  const errors = [];

  if (isPrint) {
    // Emulate print media: enable the print rules and disable all other media rules.
    for (const rule of page.styleSheets[0].cssRules) {
      if (rule.media) rule.media.mediaText = rule.media.mediaText == "print" ? "all" : "not all";
    }
  }
  for (const details of page.querySelectorAll("details")) details.open = true;

  const { clientWidth, scrollWidth } = page.documentElement;
  if (scrollWidth > clientWidth) errors.push(`the page is ${scrollWidth} pixels wide, the viewport ${clientWidth}`);

  if (!isPrint) {
    for (const container of page.querySelectorAll(".scroll:has(td.key)")) {
      const row = container.querySelector("tbody tr");
      const getBounds = (cell) => cell.getBoundingClientRect();
      const visible = getBounds(container);
      const firstValue = row.querySelector("td:not(.key, .text)");
      const hasText = row.querySelector("td.text:not(.key)");
      if (firstValue && !hasText && getBounds(firstValue).right > visible.right + 1) errors.push("a table opens on no value");

      container.scrollLeft = container.scrollWidth;
      let left = visible.left;
      for (const label of row.querySelectorAll("td.key")) {
        if (getBounds(label).left < left - 1) errors.push("scrolling hides a table's row labels");
        left = getBounds(label).right;
      }
    }
  }
  document.querySelector("pre").textContent = JSON.stringify(errors);
};</script>"""

CHROMIUM_OPTIONS = (
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--hide-scrollbars",
    "--allow-file-access-from-files",
)
LATEX_ERROR_PATTERN = re.compile(
    r"^(?:!|Overfull|LaTeX Warning: (?:Float too large|Label .* multiply)).*", re.MULTILINE
)


def run_command(*command: str | Path, cwd: Path) -> str:
    """Return the command's standard output, regardless of its exit status."""
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, errors="replace", check=False).stdout


def run_chromium(*arguments: str, cwd: Path) -> str:
    return run_command("chromium", *CHROMIUM_OPTIONS, f"--user-data-dir={cwd / 'profile'}", *arguments, cwd=cwd)


def check_latex_article(results_directory: Path, work_directory: Path) -> list[str]:
    """Compile all tables and figures in one article, and return the errors.

    Scaling is disabled, so a table that would need a font size below 7 points causes an overfull box.
    """
    tables = [rf"\input{{{path}}}" for path in sorted(results_directory.glob("*/tables/*.tex"))]
    figures = [
        rf"\begin{{figure*}}\includegraphics[width=\linewidth,height=.9\textheight,keepaspectratio]{{{path}}}\end{{figure*}}"
        for path in sorted(results_directory.glob("*/figures/*.pdf"))
    ]
    if not tables or not figures:
        return [f"{results_directory} has no tables or no figures"]

    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\let\resizebox\undefined"
    body = "\n\\clearpage\n".join(tables + figures)
    (work_directory / "article.tex").write_text(f"{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n")
    log = run_command("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "article.tex", cwd=work_directory)

    errors = LATEX_ERROR_PATTERN.findall(log)
    if "Output written" not in log:
        errors.append("pdflatex wrote no PDF")
    return [f"article.tex: {error}" for error in errors]


@cache
def read_element_ids(page: Path) -> set[str]:
    return set(re.findall(r' id="([^"]*)"', page.read_text()))


def is_broken_link(page: Path, link: str) -> bool:
    path, _, fragment = link.partition("#")
    target = page.parent / unquote(path) if path else page
    return not target.is_file() or (fragment != "" and fragment not in read_element_ids(target))


def check_links(page: Path) -> list[str]:
    links = {unescape(link) for link in re.findall(r'<a href="([^"]*)"', page.read_text())}
    errors = [f"broken link to {link}" for link in sorted(links) if is_broken_link(page, link)]
    if page.name == "report.html" and "../index.html" not in links:
        errors.append("no link to the index page")
    return errors


def check_layout(page: Path, work_directory: Path, width: int, is_print: bool) -> list[str]:
    test_page = work_directory / "layout-test.html"
    test_page.write_text(LAYOUT_TEST_PAGE % (page.as_uri(), width, json.dumps(is_print)))
    dom = run_chromium("--dump-dom", test_page.as_uri(), cwd=work_directory)

    match = re.search(r"<pre>(\[.*\])</pre>", dom)
    errors: list[str] = json.loads(unescape(match[1])) if match else ["Chromium did not run the layout test"]
    medium = "in print" if is_print else "on a phone"
    return [f"{medium}, {error}" for error in errors]


def remove_whitespace(text: str) -> str:
    return "".join(text.split())


def check_printed_tables(page: Path, work_directory: Path) -> list[str]:
    """Check that the caption of every table is printed, even if the table is collapsed on screen."""
    pdf_path = work_directory / f"{page.parent.name}.pdf"
    run_chromium(f"--print-to-pdf={pdf_path}", "--no-pdf-header-footer", page.as_uri(), cwd=work_directory)
    printed_text = remove_whitespace(run_command("pdftotext", "-raw", pdf_path, "-", cwd=work_directory))

    caption_prefixes = re.findall(r'</table></div><p class="note">([^<]{20})', page.read_text())
    return [
        f"the table whose caption starts with `{prefix}` is not printed"
        for prefix in caption_prefixes
        if remove_whitespace(unescape(prefix)) not in printed_text
    ]


def check_reports(results_directory: Path, work_directory: Path) -> list[str]:
    errors = check_latex_article(results_directory, work_directory)
    for page in [results_directory / "index.html", *sorted(results_directory.glob("*/report.html"))]:
        page_errors = [
            *check_links(page),
            *check_printed_tables(page, work_directory),
            *check_layout(page, work_directory, A4_TEXT_WIDTH, is_print=True),
            *check_layout(page, work_directory, PHONE_WIDTH, is_print=False),
        ]
        errors += [f"{page.relative_to(results_directory)}: {error}" for error in page_errors]
    return errors


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(sys.argv[2] if len(sys.argv) > 2 else temporary_directory).resolve()
        work_directory.mkdir(exist_ok=True)
        errors = check_reports(Path(sys.argv[1]).resolve(), work_directory)

    if errors:
        print("\n".join(errors))
        sys.exit(1)
    print("The article compiles, and the pages have valid links, print completely and fit a phone.")


if __name__ == "__main__":
    main()
