import io
import re
import subprocess
import unicodedata
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from symreg import Derivation, derive
from symreg.errors import SymregError
from symreg.kernel.terms import Name, Relation, Symbol, as_term
from symreg.report import blocks as b
from symreg.report import files
from symreg.report.presentable import Presentable

AWKWARD = ["a_b & 50% <x>", r"\input{f}", "größe €", "$x$ #1 ^~`|", "*[a](b)*", "</math><script>"]


class Page(Presentable):
    def __init__(self, *blocks, title="Title"):
        self._document = b.Document(title, blocks)

    def document(self):
        return self._document


class Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def png():
    from matplotlib.image import imsave

    picture = io.BytesIO()
    imsave(picture, [[0, 1], [1, 0]], format="png")
    return picture.getvalue()


def everything(text, png):
    symbol = Symbol(Name(text))
    return Page(
        b.Contents(),
        b.Heading(text, 1, "first"),
        b.Paragraph(
            (text, " ", b.Strong(text), " ", b.Code(text), " ", symbol, b.Reference("first"))
        ),
        b.Chain(symbol, (b.Row("<=", symbol + 1, (text, symbol)),)),
        b.Annotated(symbol, ((as_term(-17), "(6.8)"), (3 * symbol, "(0.4)"))),
        b.Table((text, "n"), ((text, "1"), (symbol, "22"))),
        b.Items((text,)),
        b.Note((text, text)),
        b.Figure(png, text),
        b.Diagram(
            (20, 9), (b.Stroke(((0, 0), (9, 7))),), ((1, 1),), (b.Label((2, 2), text),), text
        ),
        title=text,
    )


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_in_html_and_markdown(text, png):
    page = everything(text, png)
    rendered = MarkdownIt("commonmark").enable("table").render(page.markdown())
    for reader in (Reader(page.html()), Reader(rendered)):
        assert reader.text.count(text) >= 8
        assert not reader.tags & {"x", "script"}
    assert str(page).count(text) >= 8


def test_text_stays_text_in_a_pdf(png, pdflatex, tmp_path):
    blocks = [block for text in AWKWARD for block in everything(text, png).document().blocks[2:]]
    Page(*blocks).save(tmp_path / "page.pdf")
    run = subprocess.run(["pdftotext", tmp_path / "page.pdf", "-"], capture_output=True, text=True)
    assert all(text in run.stdout for text in AWKWARD[:2])
    assert [path.name for path in tmp_path.iterdir()] == ["page.pdf"]


def test_control_characters_reach_no_format(png):
    page = everything("red\x1b[31m\0\u202e", png)
    for written in (str(page), page.latex(), page.markdown(), page.html()):
        assert not re.search("[\x1b\0\u202e]", written)


def test_html_fetches_nothing(png):
    html = everything("plain", png).html()
    assert not re.search(r"https?:|<script|<link|url\(", html)
    assert "<math" in html


@pytest.mark.parametrize("suffix", [".tex", ".md"])
def test_figures_are_saved_beside_the_page(suffix, png, tmp_path):
    path = tmp_path / f"my report 50%{suffix}"
    everything("plain", png).save(path)
    (figure,) = tmp_path.glob("*.png")
    assert figure.read_bytes() == png
    assert figure.name in path.read_text(encoding="utf-8")


def test_a_fragment_needs_only_amsmath(pdflatex, tmp_path):
    names = ["sst-decomposition", "mle-equivalence", "f-test", "gauss-markov"]
    body = "\n".join(derive(name, "y ~ x + z").latex() for name in names)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "notes.tex").write_text(source, encoding="utf-8")
    command = [pdflatex, "-halt-on-error", "-draftmode", "notes.tex"]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert run.returncode == 0
    assert b"Overfull" not in run.stdout


def test_a_reference_shows_only_where_its_heading_is():
    sentence = b.Paragraph(("As shown", b.Reference("b"), "."))
    headings = b.Heading("A", 1, "a"), b.Heading("B", 2, "b")
    assert "As shown (§1.1)." in str(Page(*headings, sentence))
    assert "As shown." in str(Page(sentence))


def test_equations_are_numbered_in_every_format_and_a_run_is_given_by_its_ends():
    facts = [Relation(as_term(k), "<", as_term(9)) for k in range(4)]
    pointers = (b.Equations(tuple(facts[:3])), b.Equations((facts[3],)))
    page = Page(*(b.equation(each, numbered=True) for each in facts[:3]), b.Paragraph(pointers))
    for written in (str(page), page.latex().replace("~", " "), page.markdown(), page.html()):
        assert "(3)" in written
        assert re.findall(r"\(eq.*?\)", written) == ["(eqs. 1 to 3)"]


def test_a_notebook_gets_typeset_mathematics():
    shown = Page(b.Chain(as_term(1), (b.Row("<", as_term(2), "why"),)))._repr_markdown_()
    assert "$$\n\\begin{aligned}\n1 &< 2 && \\text{why}" in shown


def test_a_failed_save_leaves_the_old_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "page.pdf"
    path.write_text("old")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SymregError, match=r"needs pdflatex.*\.html"):
        Page().save(path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_failure_of_tex_is_reported(pdflatex, tmp_path):
    with pytest.raises(SymregError, match="pdflatex failed: Undefined control sequence"):
        Page(b.Display(b.Math((b.Glyph("?", r"\nonesuch"),)))).save(tmp_path / "page.pdf")


def test_contents_of_two_pages_have_the_right_page_numbers(pdflatex, tmp_path, monkeypatch):
    run_tex, written = files._run_tex, []

    def recorded(program, source):
        run_tex(program, source)
        written.append(source.with_suffix(".toc").read_text())

    monkeypatch.setattr(files, "_run_tex", recorded)
    headings = (b.Heading("Section", label=f"s{number}") for number in range(40))
    Page(b.Contents(), *headings).save(tmp_path / "page.pdf")
    assert written[0] != written[-1]
    assert written[-2] == written[-1]  # what the last run printed, and what it found


def test_saving_keeps_a_link_and_the_files_mode(tmp_path):
    real, link = tmp_path / "real.md", tmp_path / "link.md"
    real.write_text("old")
    real.chmod(0o600)
    link.symlink_to(real)
    Page().save(link)
    assert link.is_symlink()
    assert real.read_text().startswith("# Title")
    assert real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"), [("page.docx", "end its name in"), ("missing/page.md", "cannot write")]
)
def test_a_bad_path_is_explained(name, message, tmp_path):
    with pytest.raises(SymregError, match=message):
        Page().save(tmp_path / name)


@pytest.mark.parametrize("columns", [72, 80, 100])
def test_the_terminal_keeps_to_its_width(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    for name in ("ols-estimates", "mle-equivalence", "gauss-markov"):
        for line in str(derive(name, "y ~ x + z")).splitlines():
            assert sum(not unicodedata.combining(each) for each in line) <= columns


def test_pages_with_like_names_keep_their_own_figures(png, tmp_path):
    for name in ("week 1.md", "week-1.md", "week%1.md"):
        everything("plain", png).save(tmp_path / name)
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_a_page_that_cannot_be_written_leaves_its_old_figure(png, tmp_path):
    (tmp_path / "page.md").mkdir()
    (figure := tmp_path / "page-figure-1.png").write_bytes(b"old")
    with pytest.raises(SymregError, match=r"cannot write .*page\.md"):
        everything("plain", png).save(tmp_path / "page.md")
    assert figure.read_bytes() == b"old"


@pytest.mark.parametrize("text", ["---", "- - -", "-", "1.", "+"])
def test_a_paragraph_of_marks_is_no_rule_or_list(text):
    assert f"<p>{text}</p>" in MarkdownIt().render(Page(b.Paragraph(text)).markdown())


def test_tex_joins_no_commas_or_hyphens():
    assert "a,{},b-{}-{}-c" in Page(b.Paragraph("a,,b---c")).latex()


def test_a_line_break_in_prose_is_a_space():
    assert "one two" in str(Derivation().say("one\n    two"))
